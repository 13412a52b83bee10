"""Bounds a history, so that an object's 3,000th version costs no more than its 50th."""

from collections.abc import Iterator, Sequence

from agents.evaluation.editorial import reviews_of, without_repeats
from agents.evaluation.history import DELETED, History, ScoreFact, is_low
from agents.evaluation.order import by_arrival, in_order, reach
from agents.evaluation.verdict import Verdict

MOST_KEPT = 50
"""Of each kind of fact, beside the older ones that the verdict rests on."""
MOST_EDITORIAL_SCORES = 1000


def pruned(history: History, verdict: Verdict | None) -> History:
    """A history with the same verdict."""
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

    events = in_order(history.scores)
    needed = events[-MOST_KEPT:]
    ratings = [each for each in events if each.status != DELETED]
    for review in reviews_of(editorial_scores, ratings):
        needed += filter(None, (review.seen, review.rating))
    if verdict:
        needed += filter(None, (*verdict.unanswered[:1], verdict.alerting))
    scores = {each.key for each in (*needed, *_what_they_rest_on(needed, events))}

    alerts = {each.key for each in sorted(history.alerts, key=lambda each: each[1])[-MOST_KEPT:]}
    alerts.add((verdict and verdict.alert_id) or "")
    # Of shadow scores, only the latest of each content is ever used.
    contents = {each.content for each in needed}
    shadows = {each.content: each.key for each in history.shadow_scores if each.content in contents}
    recent = {each.key for each in history.shadow_scores[-10:]}
    return History(
        [each for each in history.scores if each.key in scores],
        [each for each in history.shadow_scores if each.key in {*shadows.values(), *recent}],
        editorial_scores,
        [each for each in history.alerts if each.key in alerts],
        history.totals,
    )


def _what_they_rest_on(
    needed: Sequence[ScoreFact], events: Sequence[ScoreFact]
) -> Iterator[ScoreFact]:
    """The events without which the needed ones would come to mean something else."""
    digests = {text.digest for each in needed for text in each.texts}
    latest: dict[object, ScoreFact] = {}
    for event in events:
        if event.status == DELETED or not (event.unread or event.calls_for_alert):
            latest[event.status] = event  # it has closed every alert before it
        for text in event.texts:
            if text.digest in digests and text.level is not None:
                latest[text.digest, is_low(text.level)] = event
    yield from latest.values()

    # Those that have beaten an old version, which the present one might not beat itself.
    beating: list[ScoreFact] = []
    for event in reversed(by_arrival(events)):
        if not beating or reach(event.stamp) > reach(beating[-1].stamp):
            beating.append(event)
    yield from beating[-5:]
