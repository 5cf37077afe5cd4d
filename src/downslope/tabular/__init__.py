"""Networks for tables: dataset -> folds -> encode -> descend -> select -> fitted record.

Nothing that `record` imports needs JAX, so a saved model predicts without it.
"""
