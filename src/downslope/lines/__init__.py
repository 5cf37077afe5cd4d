"""Least-squares lines by gradient descent, with intervals and forecasts.

Only `fit` and `descent` need JAX, so import from the modules rather than from here.
"""
