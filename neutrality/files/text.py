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


def text_lines(stream: io.BufferedReader, name: str) -> Iterator[str]:
    """The lines, each ending in `\\n`. Pass what is read from them to `check_decoded`."""
    head = stream.peek().rstrip(_PARTS_OF_CHARACTERS)
    match = from_bytes(head, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    encoding = match.encoding if match else "utf_8"
    with io.TextIOWrapper(stream, encoding, errors="surrogateescape") as text:
        for number, line in enumerate(iter(partial(text.readline, MAX_CHARS), ""), 1):
            if len(line) == MAX_CHARS:
                raise UserError(f"{name}, line {number} has over {MAX_CHARS:,} characters.")
            yield line.removeprefix("\ufeff")


def check_decoded(text: str) -> None:
    """Raises ValueError if the text holds bytes that do not fit the file's encoding."""
    if not text.isascii() and _UNDECODED.search(text):
        raise ValueError("the encoding is not that of the file's start: save the file as UTF-8")
