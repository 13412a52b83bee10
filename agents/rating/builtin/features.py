"""What the screen sees of a text: its words, their pieces and their cue classes, as numbers.

Training and rating share this file. A change here or in cues.toml calls for new weights.
"""

import re
import tomllib
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from zlib import crc32

FEATURES = 2**19
"""The first places belong to the cue classes, and the others are shared by hashing."""
PASSAGE_WORDS = 50
"""The length of a short paragraph."""

WORD = re.compile(r"[^\W\d_](?:[^\W\d_]|[\u00ad\u0300-\u036f]){0,59}|[!?:]")
_QUOTATION = re.compile(r'„[^„“”"]{1,800}[“”"]|»[^»«]{1,800}«|«[^»«]{1,800}»|["“][^"“”]{1,800}["”]')
_ENDING = re.compile(r"(e[mnrs]?|[ns])$")

_CLASSES = tomllib.loads(Path(__file__).with_name("cues.toml").read_text("utf-8"))
_CUES = {cue: place for place, cues in enumerate(_CLASSES.values()) for cue in cues.split()}
_PHRASES = {tuple(cue.split("_")): place for cue, place in _CUES.items() if "_" in cue}
# Most words match no cue. These tell so at once.
_FIRST_LETTERS = {cue[:4] for cue in _CUES if cue.endswith("*")}
_LAST_LETTERS = {cue[-4:] for cue in _CUES if cue.startswith("*")}
CUE_CLASSES = len(_CLASSES)


def own_words(text: str) -> str:
    """The text with its longer quotations blanked out, since they are not the author's view.

    Every other character keeps its place. A text that is little else than quotation stays whole.
    """
    own = _QUOTATION.sub(
        lambda found: found[0] if len(found[0]) < 40 else " " * len(found[0]), text
    )
    return own if len(own) - own.count(" ") >= len(text) / 6 else text


def normal(word: str) -> str:
    return unicodedata.normalize("NFC", word).replace("\u00ad", "").casefold()


def word_features(word: str) -> list[int]:
    """The features of a normal word: itself twice, its runs of 4 and 5 letters, its cue class."""
    marked = f"<{word}>"
    pieces = [marked[at : at + size] for size in (4, 5) for at in range(len(marked) - size + 1)]
    places = [
        CUE_CLASSES + crc32(piece.encode()) % (FEATURES - CUE_CLASSES)
        for piece in (word, word, *pieces)
    ]
    cue = next((_CUES[form] for form in _cue_forms(word) if form in _CUES), None)
    return places if cue is None else [*places, cue]


def phrase_features(words: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Where a cue of two normal words starts, and its feature."""
    return ((at, _PHRASES[pair]) for at, pair in enumerate(pairwise(words)) if pair in _PHRASES)


def repeats(words: Sequence[str]) -> list[int]:
    """Where a word repeats within a passage. It then tells the topic, and does not count again."""
    counted_at: dict[str, int] = {}
    found = []
    for at, word in enumerate(words):
        if word in counted_at and at - counted_at[word] < PASSAGE_WORDS:
            found.append(at)
        else:
            counted_at[word] = at
    return found


def scale(words: int) -> float:
    """Makes sums comparable between lengths. The 40 keeps one word from deciding a short text."""
    return float((words + 40) ** -0.5)


def _cue_forms(word: str) -> Iterator[str]:
    """The entries of cues.toml that would match, the most exact first."""
    for stem in (word, word.removesuffix("n"), _ENDING.sub("", word)):
        yield stem
        if stem[-4:] in _LAST_LETTERS:
            yield from (f"*{stem[start:]}" for start in range(1, len(stem) - 3))
    if word[:4] in _FIRST_LETTERS:
        yield from (f"{word[:end]}*" for end in range(len(word), 3, -1))
