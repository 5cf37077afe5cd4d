"""Forecasts of series in time: seasons and breaks, then trends trained by descent and weighed by backtests.

Time is counted in steps from a series' last reading. Only `fit`, `pack` and `training` need JAX.
"""
