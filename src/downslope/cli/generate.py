"""`downslope generate`: write new text or audio from a learned model."""

import sys
from itertools import chain, count
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from downslope.cli.default_names import by_default
from downslope.cli.output import tell
from downslope.cli.process import prepare_to_train
from downslope.decoding import printable
from downslope.errors import InputError
from downslope.files import check_outputs


def generate(
    model: Path,
    /,
    *,
    length: int | None = None,
    seconds: float | None = None,
    prime: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    temperature: float = 1.0,
    seed: int | None = None,
    out: Path | None = None,
) -> None:
    """Write new text or audio from a learned model.

    Parameters
    ----------
    model
        A file written by `downslope learn`.
    length
        How many characters or samples. 1000 characters unless given.
    seconds
        How much audio. 5 seconds unless given.
    prime
        Text to begin with, or a recording to go on from.
    temperature
        Below 1 makes safer choices and above 1 wilder ones. 0 always takes the likeliest.
    seed
        Makes the output repeatable. Without it, each run differs.
    out
        The file to write. Unless given, text is printed and audio goes to a new MODEL-generated.wav.
    """
    prepare_to_train()
    from downslope import storage
    from downslope.api.sequence import SequenceModel
    from downslope.sequences.record import KIND, FittedSequence

    if (kind := storage.kind_of(model)) != KIND:
        raise InputError(
            f"{model} holds a {kind} model, which cannot generate. "
            "Use `downslope predict` with it, or train on text or audio with `downslope learn`."
        )
    learned = SequenceModel(storage.load(model, KIND, FittedSequence))
    options: dict[str, Any] = {"seconds": seconds, "prime": prime, "temperature": temperature, "seed": seed}
    if out is None and learned.sample_rate is None:
        for text in chain(learned.stream(length, **options), "\n"):
            sys.stdout.buffer.write((printable(text) if sys.stdout.isatty() else text).encode())
            sys.stdout.buffer.flush()
        return
    out = out or by_default(_unused_name(model.stem))
    check_outputs([out], [model])
    learned.write(out, length, **options)
    tell(f"Wrote {out}")


def _unused_name(stem: str) -> Path:
    """An unseeded take cannot be made again, so it is never replaced unasked."""
    names = (Path(f"{stem}-generated{f'-{take}' if take > 1 else ''}.wav") for take in count(1))
    return next(name for name in names if not name.exists())
