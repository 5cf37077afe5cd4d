"""Networks for tables: dataset -> folds -> encode -> descend -> select -> fitted record.

Only `training` imports JAX, so a saved model predicts without it.
"""
