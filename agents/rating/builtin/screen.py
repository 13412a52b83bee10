"""Weighs each word of a text, and finds the passages that weigh too much."""

from array import array
from functools import lru_cache
from math import log, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.rating.builtin.features import (
    PASSAGE_WORDS,
    WORD,
    normal,
    own_words,
    phrase_features,
    repeats,
    scale,
    word_features,
)
from agents.rating.builtin.language import is_german, vote
from agents.rating.builtin.weights import Weights

WHOLE_WORDS = 130
"""A text up to this length is one passage. In a longer one, each run of PASSAGE_WORDS is one."""
LENGTH_PENALTY = 1.1
"""The more passages a text has, the likelier one stands out by chance. The largest of n
random margins grows like the root of log n, and so does the threshold, by this factor."""


class Reading(NamedTuple):
    weights: NDArray[np.float64]
    """The weight of each word in `own_words(text)`."""
    margins: NDArray[np.float64]
    """How far above the threshold the passage that starts at each word is."""

    @property
    def alerts(self) -> bool:
        return bool(self.margins.max() > 0)

    def suspect(self) -> NDArray[np.bool_]:
        """Whether each word lies in a passage that alerts."""
        passage = np.ones(len(self.weights) - len(self.margins) + 1)
        return np.convolve(self.margins > 0, passage) > 0


class Screen:
    def __init__(self, weights: Weights) -> None:
        self._features = array("f", weights.features.astype(np.float32).tobytes())
        self._bias = weights.bias
        self._word = lru_cache(maxsize=50_000)(self._weigh)

    def read(self, text: str) -> Reading | None:
        """None if the text is not German."""
        known = list(map(self._word, WORD.findall(own_words(text))))
        if not known:
            return None
        words, word_weights, votes = zip(*known, strict=True)
        if not is_german(votes):
            return None
        weights = np.array(word_weights)
        weights[repeats(words)] = 0
        for at, feature in phrase_features(words):
            weights[at : at + 2] += self._features[feature] / 2
        size = len(words) if len(words) <= WHOLE_WORDS else PASSAGE_WORDS
        sums = np.convolve(weights, np.ones(size), "valid")
        penalty = LENGTH_PENALTY * sqrt(log(len(words) / size))
        return Reading(weights, sums * scale(size) + self._bias - penalty)

    def _weigh(self, written: str) -> tuple[str, float, int]:
        word = normal(written)
        return word, sum(map(self._features.__getitem__, word_features(word))), vote(word)
