"""What downslope raises and warns with."""


class InputError(ValueError):
    """The data or settings cannot be used. The message names the cause and the fix."""


class DownslopeWarning(UserWarning):
    """The call worked, but something about its input deserves a look."""


class RowsWarning(DownslopeWarning):
    """Some rows of a column have something. A caller that works in batches can add up the counts."""

    def __str__(self) -> str:
        column, what, count = self.args
        return f"Column {column!r}: {'1 row has' if count == 1 else f'{count:,} rows have'} {what}"
