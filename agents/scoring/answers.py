"""Weighted means of the rubric's answers, on the scale from 0 to 5."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from functools import cache
from math import lcm

from agents.rubric import load_rubric
from schemas.rated import Answer

Ratings = Mapping[int, int]
"""The rating, 1 to 4, by question number."""


def counted(answers: Iterable[Answer], min_confidence: int) -> Ratings:
    """The answers that apply and are sure enough."""
    return {
        answer.question: answer.rating
        for answer in answers
        if answer.rating is not None and (answer.confidence or 0) >= min_confidence
    }


def whole_weights(weights: Mapping[int, float | Decimal]) -> dict[int, int]:
    """Integers in the same proportions.

    A mean is then one division of two integers, so a value of exactly 4 is never 4.000000001,
    which would round up to 5.
    """
    exact = {question: Fraction(str(weight)) for question, weight in weights.items()}
    unit = lcm(*(weight.denominator for weight in exact.values()))
    return {question: int(weight * unit) for question, weight in exact.items()}


@cache
def rubric_weights() -> dict[int, int]:
    return whole_weights({each.number: each.weight for each in load_rubric().questions})


def mean_value(ratings: Ratings, weights: Mapping[int, int], out_of: Iterable[int]) -> float | None:
    """The points earned, as a share of the most that the questions `out_of` could have earned."""
    earned = possible = 0
    for question in out_of:
        weight = weights.get(question, 0)
        earned += weight * ratings.get(question, 0)
        possible += weight * 4
    return 5 * earned / possible if possible else None


def aspect_values(ratings: Ratings) -> dict[str, float | None]:
    """The value of each of the rubric's aspects, or None where no answer counts."""
    weights = rubric_weights()
    return {
        aspect: mean_value(ratings, weights, ratings.keys() & questions)
        for aspect, questions in _aspects().items()
    }


@cache
def _aspects() -> dict[str, set[int]]:
    aspects: dict[str, set[int]] = {}
    for question in load_rubric().questions:
        aspects.setdefault(question.aspect, set()).add(question.number)
    return aspects
