"""What downslope raises and warns with."""


class InputError(ValueError):
    """The data or settings cannot be used. The message names the cause and the fix."""


class DownslopeWarning(UserWarning):
    """The call worked, but something about its input deserves a look."""
