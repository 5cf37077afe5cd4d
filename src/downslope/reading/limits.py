"""Sizes past which a file is refused at once, and not after the machine has run out of memory."""

from downslope.errors import InputError

COLUMNS = 20_000
CELLS = 200_000_000
FILE_BYTES = 2 * 2**30
WORKBOOK_BYTES = 2**30  # unpacked
WORKBOOK_CELLS = 50_000_000


def check(source: str, amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise InputError(
            f"{source} is too large: it has about {amount:,} {what}, and the limit is {limit:,}. "
            "Use a part of it."
        )


def check_shape(source: str, rows: int, columns: int) -> None:
    check(source, columns, COLUMNS, "columns")
    check(source, rows * columns, CELLS, "cells")
