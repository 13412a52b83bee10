"""A file's bytes as text."""

import io
import re
from collections.abc import Iterator
from functools import partial

from charset_normalizer import from_bytes

from streams.errors import UserError

MAX_CHARS = 128_000_000
"""The most that is held at once: a line, or a JSON document that spans lines."""

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_PARTS_OF_CHARACTERS = bytes(range(128, 256))
_UNDECODED = re.compile("[\udc80-\udcff]")
_GARBLED_UMLAUT = re.compile("Ã[¤¶¼„–œŸ]")
"""UTF-8 inside a file in Windows encoding. Such a row is refused, not rated as gibberish."""


def text_lines(stream: io.BufferedReader, name: str) -> Iterator[str]:
    """The lines, each ending in `\\n`. Pass what is read from them to `check_decoded`."""
    head = stream.peek().rstrip(_PARTS_OF_CHARACTERS)
    match = from_bytes(
        head, threshold=1, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    encoding = match.encoding if match else "utf_8"
    with io.TextIOWrapper(stream, encoding, errors="surrogateescape") as text:
        for number, line in enumerate(iter(partial(text.readline, MAX_CHARS), ""), 1):
            if len(line) == MAX_CHARS:
                raise UserError(f"{name}, line {number} has over {MAX_CHARS:,} characters.")
            if encoding == "cp1252":
                line = _GARBLED_UMLAUT.sub("\udc80", line)
            yield line.removeprefix("\ufeff")


def check_decoded(text: str) -> None:
    """Raises ValueError if the text holds bytes that do not fit the file's encoding."""
    if not text.isascii() and _UNDECODED.search(text):
        raise ValueError("the file mixes encodings: save it as UTF-8")
