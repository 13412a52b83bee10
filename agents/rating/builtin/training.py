"""Fits the screen's weights to labelled texts. Only this file needs scikit-learn."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC

from agents.rating.builtin.features import (
    CUE_CLASSES,
    FEATURES,
    WORD,
    normal,
    own_words,
    phrase_features,
    repeats,
    scale,
    word_features,
)
from agents.rating.builtin.weights import Weights
from schemas.errors import UserError

FOLDS = 5
# One cue stands for hundreds of words, so its weight is held back less than a piece's.
_CUE_EMPHASIS = 0.7
_PIECE_EMPHASIS = 0.1
_METHODS = {
    "logistic": LogisticRegression(C=10, class_weight="balanced", tol=1e-7, max_iter=2000),
    "naive-bayes": MultinomialNB(alpha=0.05),
    "svm": LinearSVC(class_weight="balanced", max_iter=5000, random_state=0),
}


class Example(NamedTuple):
    id: str
    text: str
    slanted: bool
    group: str
    """Texts of one group, such as parts of one document, stay on one side of every split."""
    weight: float = 1


class Trained(NamedTuple):
    weights: Weights
    margins: NDArray[np.float64]
    """For each example, from weights that were fitted without its group. Above 0 alerts."""
    slanted: NDArray[np.bool_]

    @property
    def recall(self) -> float:
        return float(np.mean(self.margins[self.slanted] > 0))

    @property
    def false_alerts(self) -> float:
        return float(np.mean(self.margins[~self.slanted] > 0))

    @property
    def auc(self) -> float:
        return float(roc_auc_score(self.slanted, self.margins))


def train(
    examples: Sequence[Example], false_alerts: float, methods: Iterable[str] = _METHODS
) -> dict[str, Trained]:
    """Fit each method, with the threshold at which this share of unseen harmless texts alerts."""
    _check_enough(examples)
    counts = feature_counts([example.text for example in examples])
    slanted = np.array([example.slanted for example in examples])
    weight = np.array([example.weight for example in examples])
    splitter = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=0)
    folds = list(splitter.split(counts, slanted, [example.group for example in examples]))
    trained = {}
    for method in methods:
        margins = np.zeros(len(examples))
        for seen, unseen in folds:
            features, bias = _fit(method, counts[seen], slanted[seen], weight[seen])
            margins[unseen] = counts[unseen] @ features + bias
        threshold = float(np.quantile(margins[~slanted], 1 - false_alerts, method="higher"))
        features, bias = _fit(method, counts, slanted, weight)
        weights = Weights(features.astype(np.float16), round(bias - threshold, 4))
        trained[method] = Trained(weights, margins - threshold, slanted)
    return trained


def _check_enough(examples: Sequence[Example]) -> None:
    slanted = len({example.group for example in examples if example.slanted})
    harmless = len({example.group for example in examples if not example.slanted})
    if min(slanted, harmless) < FOLDS:
        raise UserError(
            f"Training needs at least {FOLDS} unrelated texts at levels 0-2 and {FOLDS} at levels "
            f"4-5, and there are {slanted} and {harmless}."
        )


def feature_counts(texts: Sequence[str]) -> Any:
    """A sparse row for each text, whose product with the weights is the screen's sum."""
    features_of = cache(word_features)
    places, values = [], []
    for text in texts:
        words = [normal(word) for word in WORD.findall(own_words(text))]
        repeated = set(repeats(words))
        counted = [word for at, word in enumerate(words) if at not in repeated]
        found = [place for word in counted for place in features_of(word)]
        found += [place for _, place in phrase_features(words)]
        unique, count = np.unique(np.array(found, np.int32), return_counts=True)
        places.append(unique)
        values.append(count * scale(len(words)))
    starts = np.cumsum([0, *map(len, places)], dtype=np.int32)
    return sparse.csr_array(
        (np.concatenate(values), np.concatenate(places), starts), shape=(len(texts), FEATURES)
    )


def _fit(
    method: str, counts: Any, slanted: NDArray[np.bool_], weight: NDArray[np.float64]
) -> tuple[NDArray[np.float64], float]:
    """The weight of every feature, and the bias."""
    texts_with = np.bincount(counts.indices, minlength=FEATURES)
    # What only one text has would be learned by heart.
    used = np.flatnonzero((texts_with >= 2) | (np.arange(FEATURES) < CUE_CLASSES))
    rarity = np.log((len(slanted) + 1) / np.maximum(texts_with[used], 1))
    emphasis = np.where(used < CUE_CLASSES, _CUE_EMPHASIS, _PIECE_EMPHASIS * rarity)
    inputs = counts[:, used] @ sparse.diags_array(emphasis)
    model = clone(_METHODS[method]).fit(inputs, slanted, weight)
    features = np.zeros(FEATURES)
    if isinstance(model, MultinomialNB):
        features[used] = np.diff(model.feature_log_prob_, axis=0)[0] * emphasis
        return features, 0.0
    features[used] = model.coef_[0] * emphasis
    return features, float(model.intercept_[0])
