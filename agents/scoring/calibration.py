"""Learns a rule from editorial scores, as corrections to the default rule.

Every correction is a ridge regression, so with little evidence it stays near 0 and the rule
stays near the default.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import Ridge

from agents.scoring.formulas import Calibrated, Features, Mean, corrected, features
from agents.scoring.rules import Rule, load_rule
from agents.scoring.score import evidence_of, score
from schemas.levels import is_low
from schemas.rated import RatedObject

FOLDS = 5
MIN_PAIRS = 20
MIN_LOW_PAIRS = 20
"""With fewer editorial scores at the levels that alert, the default rule's alerts stay."""
MISS_COST = 4
"""A missed alert weighs as much as this many false ones."""
SHRINKAGE = 5
"""A publisher with this many scores gets half of the correction that they suggest."""

DEFAULT = load_rule("default")
assert isinstance(DEFAULT.formula, Mean)
_BASE = DEFAULT.formula
_UNCHANGED = Calibrated(base=_BASE)


class Pair(NamedTuple):
    """An object's evidence without its texts, and the editors' score."""

    texts: tuple[Features, ...]
    """The worst first. A text in parts is there by its worst evidence."""
    ceiling: int
    editorial: int

    @property
    def is_low(self) -> bool:
        return is_low(self.editorial)

    @property
    def default_level(self) -> int:
        return DEFAULT.level(min(self.texts[0]["base"], self.ceiling))

    def level(self, formula: Calibrated) -> int:
        return DEFAULT.level(min(*map(formula.weigh, self.texts), self.ceiling))


def pair_of(rated: RatedObject, editorial: int) -> Pair | None:
    """None if no text has the evidence for a level."""
    texts, ceilings = [], []
    for kind, text in score(rated, DEFAULT).texts.items():
        if text.status == "scored":
            known = [
                features(evidence, base)
                for evidence in evidence_of(rated, kind, DEFAULT)
                if (base := _BASE.value(evidence)) is not None
            ]
            texts.append(min(known, key=lambda each: each["base"]))
            ceilings.append(DEFAULT.ceiling(text))
    texts.sort(key=lambda known: known["base"])
    return Pair(tuple(texts), min(ceilings), editorial) if texts else None


def learn_rule(pairs: Sequence[Pair], description: str) -> Rule:
    fields = {"name": "calibrated", "version": 1, "description": description}
    return Rule.model_validate(DEFAULT.model_dump() | fields | {"formula": _learn(pairs)})


def cross_validate(pairs: Sequence[Pair]) -> list[int]:
    """Each pair's level, by a rule that was learned without it."""
    # Dealt out in the order of their scores, so that every fold gets its share of the low ones.
    shuffled = np.random.default_rng(0).permutation(len(pairs)).tolist()
    order = sorted(shuffled, key=lambda at: pairs[at].editorial)
    levels = [0] * len(pairs)
    for fold in range(FOLDS):
        formula = _learn([pairs[at] for turn, at in enumerate(order) if turn % FOLDS != fold])
        for at in order[fold::FOLDS]:
            levels[at] = pairs[at].level(formula)
    return levels


def _learn(pairs: Sequence[Pair]) -> Calibrated:
    # A high score vouches for both texts. A low one may be due to the worse text alone.
    low = [(pair.texts[0], pair.editorial) for pair in pairs if pair.is_low]
    high = [(text, pair.editorial) for pair in pairs if not pair.is_low for text in pair.texts]
    alert, alert_at = _UNCHANGED.alert, _UNCHANGED.alert_at
    if len(low) >= MIN_LOW_PAIRS and high:
        # Both sides weigh the same, however skewed the scores are. A publisher's name, which
        # anyone can claim, has no say in whether a text alerts.
        balance = [1.0] * len(low) + [len(low) / len(high)] * len(high)
        nameless = [(_without_publisher(text), level) for text, level in low + high]
        alert = _correction(nameless, balance)
        alert_at = _alert_threshold(pairs, alert)
    return Calibrated(
        base=_BASE, alert=alert, alert_at=alert_at, low=_correction(low), high=_correction(high)
    )


def _without_publisher(known: Features) -> Features:
    return {name: value for name, value in known.items() if not name.startswith("publisher=")}


def _correction(
    texts: Collection[tuple[Features, int]], balance: list[float] | None = None
) -> dict[str, float]:
    """The weights that move the base values towards the editors' scores."""
    if not texts:
        return {}
    names = DictVectorizer()
    inputs = names.fit_transform(known for known, _ in texts)
    gaps = [level - known["base"] for known, level in texts]
    ridge = Ridge(SHRINKAGE, fit_intercept=False, solver="lsqr", tol=1e-8)
    weights = ridge.fit(inputs, gaps, balance).coef_.round(4).tolist()
    return {name: each for name, each in zip(names.feature_names_, weights, strict=True) if each}


def _alert_threshold(pairs: Sequence[Pair], alert: dict[str, float]) -> float:
    """The cheapest threshold among those that catch as many low scores as the default rule."""
    values = np.array([min(corrected(text, alert) for text in pair.texts) for pair in pairs])
    is_low = np.array([pair.is_low for pair in pairs])
    distinct = np.unique(values)
    thresholds = (distinct + np.append(distinct[1:], distinct[-1] + 1)) / 2
    caught = np.searchsorted(np.sort(values[is_low]), thresholds)
    false = np.searchsorted(np.sort(values[~is_low]), thresholds)
    by_default = sum(pair.is_low and pair.texts[0]["base"] <= _UNCHANGED.alert_at for pair in pairs)
    cost = np.where(caught >= by_default, false - MISS_COST * caught, np.inf)
    return float(thresholds[cost.argmin()])
