"""Least-squares lines by gradient descent, with intervals and forecasts.

JAX loads only when a setting of descent is given, so import from the modules rather than from here.
"""
