"""A recurrent network that predicts text or audio one symbol at a time.

`record`, `alphabets` and `summary` need no JAX, so import from the modules rather than from here.
"""
