"""Bytes to cells: delimited text, workbooks and Parquet."""
