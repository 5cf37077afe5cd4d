"""Bytes to text, and text that is safe to show."""

import codecs
import re
from collections.abc import Iterable, Iterator

from downslope.errors import InputError

ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}  # in order of preference
MESS_ALLOWED = 10.0  # to a detector made for prose, a table of numbers or a page of code is a mess

# Any bytes pass for Windows-1252. Other scripts then show as words of accents alone, and UTF-8 as Ã©.
_GARBLED = re.compile(r"(?<![A-Za-z])[^\0-\x7f\xa0€£“”«»]{2,}+(?![A-Za-z])|[ÂÃ][^\0-\x7fÀ-ÿ]|â€.")
_CONTROL = re.compile(r"\r(?!\n)|[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")


class NotText(InputError):
    """The bytes are no kind of text, in any encoding."""


class Decoder:
    """Reads a file a block at a time. Its first block that is not plain ASCII settles the encoding."""

    def __init__(self, name: str, encoding: str | None) -> None:
        self.name, self.encoding = name, encoding

    def __str__(self) -> str:
        return ENCODINGS.get(self.encoding or "utf_8", str(self.encoding))

    def texts(self, blocks: Iterable[bytes]) -> Iterator[str]:
        """Each block must end a line."""
        decoder, given = None, self.encoding
        try:
            for block in blocks:
                if not (given or block.isascii()):
                    self.encoding = self.encoding or self._detect(block)
                    if self.encoding == "cp1252" and "�" not in block.decode(errors="replace"):
                        raise InputError(
                            f"{self.name} changes from {self} to UTF-8. Save all of it as UTF-8."
                        )
                if self.encoding and not decoder:
                    b"".decode(self.encoding)  # refuses a codec that is not for text, such as zip
                    decoder = codecs.getincrementaldecoder(self.encoding)()
                text = decoder.decode(block) if decoder else block.decode()
                # A tar archive or a database can be mostly text, but not at its start.
                if "\0" in text and any(part.count("\0") > len(part) / 20 for part in (text[:512], text)):
                    raise self._refusal(block)
                yield text.removeprefix("\ufeff")
            yield decoder.decode(b"", final=True) if decoder else ""
        except (LookupError, UnicodeError) as error:
            if not given and self.encoding == "utf_8":
                raise self._refusal(block) from error
            raise InputError(f"Cannot read {self.name} with --encoding {self}: {error}.") from error

    def _detect(self, block: bytes) -> str:
        import charset_normalizer

        whole = block + b"\0" * (len(block) % 2)  # in UTF-16, a line ends one byte after its newline
        matches = charset_normalizer.from_bytes(whole, cp_isolation=list(ENCODINGS), threshold=MESS_ALLOWED)
        texts = {match.encoding: str(match) for match in matches}
        encoding = next((name for name in ENCODINGS if name in texts), None)
        if encoding is None or (encoding == "cp1252" and _is_garbled(texts[encoding])):
            raise self._refusal(block)
        return encoding

    def _refusal(self, block: bytes) -> InputError:
        problem = f"{self.name} is not text in UTF-8, UTF-16 or Windows-1252"
        advice = "name its encoding with --encoding, such as cp1251, gbk, cp949 or shift_jis."
        if b"\0" in block:
            return NotText(f"{problem}, nor any other format that is read. If it is text, {advice}")
        before, byte, _ = re.split("([\udc80-\udcff])", block.decode(errors="surrogateescape"), maxsplit=1)
        place = f"after {before[-20:]!r}" if before else "at its start"
        return InputError(f"{problem}: see the byte {ord(byte) - 0xDC00:#x} {place}. Correct it, or {advice}")


def _is_garbled(text: str) -> bool:
    accents = len(text) - len(text.encode("ascii", "ignore"))
    return sum(map(len, _GARBLED.findall(text))) > accents / 3


def printable(text: str) -> str:
    """Without the control codes that would let a file's text recolour, retitle or rewrite a terminal."""
    return _CONTROL.sub("�", text)
