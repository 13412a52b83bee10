"""A file's bytes as text."""

import io
import re
from collections.abc import Iterator
from functools import partial

from bs4 import UnicodeDammit

from schemas.errors import UserError

MAX_CHARS = 128_000_000
"""The most that is held at once: a line, or a JSON document that spans lines."""

_PARTS_OF_CHARACTERS = bytes(range(128, 256))
_UNDECODED = re.compile("[\udc80-\udcff]")
_GARBLED = re.compile("Ã[¤¶¼„–œŸ]|â[€œ]")
"""UTF-8 inside a file in Windows encoding. Such a row is refused, not rated as gibberish."""


def text_lines(stream: io.BufferedReader, name: str) -> Iterator[str]:
    """The lines, each ending in `\\n`. Pass what is read from them to `check_decoded`."""
    head = stream.peek().rstrip(_PARTS_OF_CHARACTERS)
    # A byte order mark decides, or else the first that fits. Guessing by statistics takes the
    # stars of a caption for Windows encoding.
    encoding = UnicodeDammit(head, user_encodings=["utf-8", "cp1252"]).original_encoding or "utf-8"
    with io.TextIOWrapper(stream, encoding, errors="surrogateescape") as text:
        for number, line in enumerate(iter(partial(text.readline, MAX_CHARS), ""), 1):
            if len(line) == MAX_CHARS:
                raise UserError(f"{name}, line {number} has over {MAX_CHARS:,} characters.")
            if not encoding.startswith("utf"):
                line = _GARBLED.sub("\udc80", line)
            yield line.removeprefix("\ufeff")


def check_decoded(text: str) -> None:
    """Raises ValueError if the text holds bytes that do not fit the file's encoding."""
    if not text.isascii() and _UNDECODED.search(text):
        raise ValueError("the file mixes encodings: save it as UTF-8")
