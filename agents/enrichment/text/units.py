"""Splits German text into words and sentences."""

import re
from importlib.resources import files

_WORD = re.compile(r"[^\W\d_]{2,60}")
_ABBREVIATIONS = "Abb Abs Art bspw bzw ca Dr etc evtl ggf inkl Jh Kap Mio Mrd Nr Prof sog St vgl"
# A full stop ends no sentence in "z. B.", "3. Oktober" or "Dr. Weber", but does after a year.
_SENTENCE_END = re.compile(
    r"[.!?…\n](?:(?<=\n)|(?<!\b\w\.)(?<!\b\d\d\.)"
    + "".join(rf"(?<!\b{word}\.)" for word in _ABBREVIATIONS.split())
    + r"""["'“”«»)]? (?![a-zäöü]))"""
)


def words(text: str) -> list[str]:
    return _WORD.findall(text)


def sentences(text: str) -> list[str]:
    """Takes cleaned text. A line break ends a sentence too, as after a heading."""
    ends = [end.end() for end in _SENTENCE_END.finditer(text)]
    parts = (text[start:end].strip() for start, end in zip([0, *ends], [*ends, None], strict=True))
    return [part for part in parts if part]


def word_list(name: str) -> list[str]:
    """The entries of a file beside this module."""
    lines = files(__package__).joinpath(name).read_text("utf-8").splitlines()
    return [word for line in lines if not line.startswith("#") for word in line.split()]
