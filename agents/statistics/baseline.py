"""The best constant guess: what a method must beat to be of any use."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from agents.statistics.bootstrap import Estimate, difference, estimate
from agents.statistics.confusion import Confusion, Label
from agents.statistics.formulas import METRICS


class Guess(NamedTuple):
    label: Label | None
    """The answer given to every item. None without pairs."""
    estimate: Estimate


def best_constant(
    confusion: Confusion, names: Iterable[str] = METRICS, seed: int = 0
) -> dict[str, Guess]:
    """For each metric, how the constant that suits it does on the same gold labels.

    That is the most frequent label for metrics on classes, the median for MAE and ordinal alpha,
    and the mean for the others.
    """
    names = list(names)
    guesses = {name: Guess(None, Estimate(reason="there are no pairs")) for name in names}
    for guess, suited in _constants(confusion, names).items():
        guessed = confusion.with_constant(guess).merged()
        for name, found in estimate(guessed, suited, seed=seed).items():
            guesses[name] = Guess(guess, found)
    return guesses


def against_constant(confusion: Confusion, name: str = "mae", seed: int = 0) -> Estimate:
    """The method's metric minus that of the best constant guess, on the same resamples."""
    for guess in _constants(confusion, [name]):
        return difference(confusion, confusion.with_constant(guess), [name], seed=seed)[name]
    return Estimate(reason="there are no pairs")


def _constants(confusion: Confusion, names: list[str]) -> dict[Label, list[str]]:
    """Each constant, with the metrics that it suits."""
    counts = confusion.gold_counts()
    suited: dict[Label, list[str]] = {}
    for name in names if counts.any() else ():
        if METRICS[name].needs == "classes" or not confusion.is_numeric:
            guess = confusion.labels[counts.argmax()]
        elif name in ("mae", "alpha_ordinal") or np.count_nonzero(counts) == 1:
            guess = confusion.labels[np.searchsorted(counts.cumsum(), counts.sum() / 2)]
        else:
            guess = float(np.average(confusion.values, weights=counts))
        suited.setdefault(guess, []).append(name)
    return suited
