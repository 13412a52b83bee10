"""The words of a text, and the word lists."""

import re
from importlib.resources import files

_WORD = re.compile(r"[^\W\d_]{2,60}")


def words(text: str) -> list[str]:
    return _WORD.findall(text)


def word_list(name: str) -> list[str]:
    """The entries of a file beside this module."""
    lines = files(__package__).joinpath(name).read_text("utf-8").splitlines()
    return [word for line in lines if not line.startswith("#") for word in line.split()]
