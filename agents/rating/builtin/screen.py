"""Weighs each word of a text, and finds the passages that weigh too much."""

from functools import lru_cache
from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.rating.builtin.features import (
    WORD,
    normal,
    own_words,
    phrase_features,
    scale,
    word_features,
)
from agents.rating.builtin.language import MIN_GERMAN_SHARE, looks_german
from agents.rating.builtin.weights import Weights

WHOLE_WORDS = 130
"""A text up to this length is one passage, like the training texts."""
PASSAGE_WORDS = 70
"""In a longer text, every run of this many words is a passage."""
LENGTH_PENALTY = 0.7
"""The more passages a text has, the likelier one stands out by chance. So the threshold rises by
this much each time their number grows by a factor of e."""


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
        self._features: list[float] = [0.0] * len(weights.features)
        for place in np.flatnonzero(weights.features):
            self._features[place] = float(weights.features[place])
        self._bias = weights.bias
        self._word = lru_cache(maxsize=50_000)(self._weigh)

    def read(self, text: str) -> Reading | None:
        """None if the text is not German."""
        known = list(map(self._word, WORD.findall(own_words(text))))
        if not known:
            return None
        words, word_weights, german = zip(*known, strict=True)
        if sum(german) < MIN_GERMAN_SHARE * len(words):
            return None
        weights = np.array(word_weights)
        for at, feature in phrase_features(words):
            weights[at : at + 2] += self._features[feature] / 2
        size = len(words) if len(words) <= WHOLE_WORDS else PASSAGE_WORDS
        sums = np.convolve(weights, np.ones(size), "valid")
        penalty = LENGTH_PENALTY * log(len(words) / size)
        return Reading(weights, sums * scale(size) + self._bias - penalty)

    def _weigh(self, written: str) -> tuple[str, float, bool]:
        word = normal(written)
        return word, sum(map(self._features.__getitem__, word_features(word))), looks_german(word)
