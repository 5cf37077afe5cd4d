"""Networks for tables. `fit.py` has the whole path."""
