"""Bytes to text."""

import charset_normalizer

from downslope.errors import InputError

ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}
MESS_ALLOWED = 10.0  # to a detector made for prose, a table of numbers or a page of code is a mess


def decode(data: bytes, name: str, encoding: str | None) -> tuple[str, str] | None:
    """The text and the name of its encoding; None if it is in none of ENCODINGS and no other is named."""
    if encoding:
        try:
            return data.decode(encoding), encoding
        except (LookupError, UnicodeError) as error:
            raise InputError(f"Cannot read {name} with --encoding {encoding}: {error}.") from error
    match = charset_normalizer.from_bytes(data, cp_isolation=list(ENCODINGS), threshold=MESS_ALLOWED).best()
    return None if match is None else (str(match), ENCODINGS.get(match.encoding, match.encoding))
