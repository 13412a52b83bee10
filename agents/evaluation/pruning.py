"""Bounds a history, so that an object's 3,000th version costs no more than its 50th."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from agents.evaluation.editorial import reviews_of, without_repeats
from agents.evaluation.history import DELETED, History, ScoreFact, TextFact
from agents.evaluation.methods import by_each_method, last_switch
from agents.evaluation.order import by_arrival, in_order, reach
from agents.evaluation.verdict import Verdict
from schemas.levels import LOW_LEVEL, is_low

MOST_KEPT = 50
"""Of each kind of fact, beside the older ones that the verdict rests on."""
MOST_EDITORIAL_SCORES = 1000
_FEW = 5


def pruned(history: History, verdict: Verdict | None) -> History:
    """A history with the same verdict and pairs, and the same open alert at any alert level."""
    kinds = history.scores, history.shadow_scores, history.editorial_scores, history.alerts
    if max(len(facts) for facts in kinds) <= MOST_KEPT:
        return history

    given = {
        each.key for each in without_repeats(history.editorial_scores)[-MOST_EDITORIAL_SCORES:]
    }
    given |= {each.key for each in sorted(history.editorial_scores)[-MOST_KEPT:]}
    if verdict and verdict.audit:
        given.add(verdict.audit.given.key)
    editorial_scores = [each for each in history.editorial_scores if each.key in given]
    history = replace(history, editorial_scores=editorial_scores)

    events = in_order(history.scores)
    ratings = [each for each in events if each.status != DELETED]
    needed = [*ratings[:1], *events[-MOST_KEPT:]]
    for review in reviews_of(history, ratings):
        needed += filter(None, (review.seen, review.rating))
    if verdict:
        # Alerts that have read alike are answered alike, so the latest of each kind is enough.
        needed += {(a.level, *map(_kind_of, a.texts)): a for a in verdict.uncleared}.values()
        needed += verdict.unanswered[:1]
        needed += last_switch(verdict) or ()
        if verdict.pair and verdict.pair.rating:
            needed += by_each_method(verdict, verdict.pair.rating)
    alert_level = verdict.alert_level if verdict else LOW_LEVEL
    scores = {each.key for each in (*needed, *_what_they_rest_on(needed, events, alert_level))}

    by_time = sorted(history.alerts, key=lambda each: each.raised_at)
    alerts = {each.key for each in by_time[-MOST_KEPT:]} | {verdict and verdict.alert_id}
    # A shadow's latest score of each content is used, and may come before the live one.
    contents = {each.content for each in (*needed, *history.shadow_scores[-_FEW:])}
    shadows = {each.content: each.key for each in history.shadow_scores if each.content in contents}
    return replace(
        history,
        scores=[each for each in history.scores if each.key in scores],
        shadow_scores=[each for each in history.shadow_scores if each.key in shadows.values()],
        alerts=[each for each in history.alerts if each.key in alerts],
    )


def _what_they_rest_on(
    needed: Sequence[ScoreFact], events: Sequence[ScoreFact], alert_level: int
) -> Iterator[ScoreFact]:
    """The events without which the needed ones would come to mean something else."""
    views = {each.view for each in needed}
    # An editor's score that is read late may be about the first version with a view.
    yield from {each.view: each for each in reversed(events) if each.view in views}.values()

    latest: dict[object, ScoreFact] = {}
    for event in events:
        if event.calls_for_alert(alert_level):
            latest["alert"] = event
        if event.status == DELETED or not event.unread:
            latest[event.status] = event  # it has closed every alert before it
    yield from latest.values()

    # A text's level goes back to its last whole rating, by way of the last of each other kind.
    keys = {each.key for each in needed}
    since_whole: dict[tuple[int, str], dict[object, ScoreFact]] = {}
    for event in events:
        for kind, text in enumerate(event.texts):
            if text.level is not None and not text.unread:
                since_whole[kind, text.digest] = {}
            tries = since_whole.setdefault((kind, text.digest), {})
            tries[_kind_of(text)] = event
            if event.key in keys and text.digest:
                yield from tries.values()

    # Those that have beaten an old version, which the present one might not beat itself.
    beating: list[ScoreFact] = []
    for event in reversed(by_arrival(events)):
        if not beating or reach(event.stamp) > reach(beating[-1].stamp):
            beating.append(event)
    yield from beating[-_FEW:]


def _kind_of(text: TextFact) -> object:
    return text.level is None, is_low(text.level), text.unread
