"""What several methods, each a rater with a rule, have made of the same material."""

from typing import NamedTuple

from agents.evaluation.history import ScoreFact
from agents.evaluation.verdict import Verdict

MOST_METHODS = 5


class Switch(NamedTuple):
    """The present texts were rated by another method before."""

    before: ScoreFact
    first: ScoreFact
    """The first rating since, which dates the switch."""


def first_rating(verdict: Verdict) -> ScoreFact:
    """Of the present texts. It dates the object, so that rating it again does not make it new."""
    if len(verdict.ratings) == 1:
        return verdict.rating
    view = verdict.rating.view
    return next(each for each in verdict.ratings if each.view == view)


def by_each_method(verdict: Verdict, rating: ScoreFact) -> list[ScoreFact]:
    """The latest rating of the same material by each of the last few methods."""
    latest: dict[tuple[str, str], ScoreFact] = {}
    for each in _newest_first(verdict, rating):
        latest.setdefault(each.method, each)
    return list(latest.values())[:MOST_METHODS]


def last_switch(verdict: Verdict) -> Switch | None:
    first = verdict.rating
    if len(verdict.ratings) > 1 and first.level is not None:
        for each in _newest_first(verdict, first):
            if each.method != first.method:
                return Switch(each, first)
            first = each
    return None


def _newest_first(verdict: Verdict, rating: ScoreFact) -> list[ScoreFact]:
    """The ratings of the same material that have a level."""
    view = rating.view
    return [r for r in reversed(verdict.ratings) if r.view == view and r.level is not None]
