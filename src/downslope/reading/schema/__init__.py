"""Cells to types: decided for each column in training, and replayed on new rows."""
