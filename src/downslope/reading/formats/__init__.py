"""Bytes to cells: delimited text, workbooks, Parquet and JSON Lines."""
