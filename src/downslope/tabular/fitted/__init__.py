"""The fitted record, and prediction with it. Nothing here needs JAX."""
