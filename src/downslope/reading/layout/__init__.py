"""Cells to a header and rows: where the table starts, and what on the page is not data."""
