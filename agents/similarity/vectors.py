"""Three kinds of vector, their similarities, and the few keys that an index finds each by.

Similar vectors share keys. The keys are kept in the store, so a change here changes its format.
"""

import hashlib
import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import TypeAlias
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

Hashes: TypeAlias = NDArray[np.uint64]
"""A binary vector over all shingles, as the hashes of those that a text has."""
Terms: TypeAlias = dict[str, float]
"""A unit vector over the stems of nouns."""
Dense: TypeAlias = NDArray[np.float32]
"""An embedding, as a unit vector."""

SHINGLE_WORDS = 3
_SHINGLE_KEYS = 16
_DENSE_KEYS = 48
_TERM_KEYS = 12
_DIRECTIONS = 2048
_ODD = np.uint64(0x9E3779B97F4A7C15)

# German capitalises nouns. A sentence's first word is left out, since it may be any word.
_NOUN = re.compile(r"(?<=[\w,] )[A-ZÄÖÜ][^\W\d_]{2,}")
_TITLE_WORD = re.compile(r"[^\W\d_]{5,}|[A-ZÄÖÜ][^\W\d_]{3}")
_ENDING = re.compile(r"(?<=\w{3})(?:ern|e[nrs]?|[ns])$")
_TOPIC_CHARS = 10_000
_NO_TOPIC = frozenset(
    _ENDING.sub("", word)
    for word in """arbeitsblatt arbeitsblätter aufgabe beispiel damen einfach einführung erklärt
    erklärvideo frage herren ihnen informationen inhalt jahr klasse kolleginnen kollegen lehrer
    lehrkräfte lernvideo lösung material materialien menschen prozent schüler schülerinnen seite
    sie teil thema themen übung unterricht unterrichtseinheit unterrichtsmaterial video zeit
    """.split()  # noqa: SIM905
)


def key_of(text: str) -> int:
    return crc32(text.encode())


def shingles(words: Sequence[str]) -> Hashes:
    """A hash for each run of three words, in order and without case. A shorter text is one run."""
    folded = " ".join(words).casefold().encode().split()
    each = np.fromiter(map(crc32, folded), np.uint64, len(folded))
    width = min(SHINGLE_WORDS, len(each))
    runs = np.zeros(len(each) - max(0, width - 1), np.uint64)
    for start in range(width):
        runs = (runs ^ each[start : start + len(runs)]) * _ODD
    return runs


def distinct_shingles(words: Sequence[str]) -> Hashes:
    # np.unique takes several times as long on a few hundred values.
    found = np.sort(shingles(words))
    return np.concatenate((found[:1], found[1:][found[1:] != found[:-1]]))


def shared(first: Hashes, second: Hashes) -> int:
    return len(np.intersect1d(first, second, assume_unique=True))


def shingle_keys(distinct: Hashes) -> list[int]:
    """The least hashes are a sample that every copy draws alike (a bottom-k sketch)."""
    return [each % 2**40 for each in distinct[:_SHINGLE_KEYS].tolist()]


def terms_of(title: str, text: str) -> Terms:
    nouns = _NOUN.findall(text[:_TOPIC_CHARS]) + 2 * _TITLE_WORD.findall(title)
    counts = Counter(_ENDING.sub("", noun.casefold()) for noun in nouns)
    # A long word tends to be a rare one, and so length stands in for the document frequency.
    weights = {
        term: (1 + math.log(n)) * min(len(term), 10)
        for term, n in counts.items()
        if term not in _NO_TOPIC
    }
    length = math.hypot(*weights.values())
    return {term: weight / length for term, weight in weights.items()}


def term_cosine(first: Terms, second: Terms) -> float:
    return sum(weight * second.get(term, 0) for term, weight in first.items())


def term_keys(terms: Terms) -> list[int]:
    return [key_of(term) for term in sorted(terms, key=lambda term: -terms[term])[:_TERM_KEYS]]


def dense_keys(vector: Dense) -> list[int]:
    """Of many fixed random directions, those that the vector points along or against most."""
    along = _directions(len(vector)) @ vector
    both = np.concatenate((along, -along))
    return list(map(int, np.argpartition(both, -_DENSE_KEYS)[-_DENSE_KEYS:]))


@cache
def _directions(dimensions: int) -> Dense:
    # Unlike numpy's generators, a hash gives the same bits in every release.
    noise = hashlib.shake_128(b"directions").digest(_DIRECTIONS * dimensions // 8)
    bits = np.unpackbits(np.frombuffer(noise, np.uint8)).reshape(_DIRECTIONS, dimensions)
    return bits.astype(np.float32) * np.float32(2) - np.float32(1)
