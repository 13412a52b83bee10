"""An object's verdict, from its history. docs/verdicts.md gives the rules in words.

The queue, the alerts, the pairs, the API and the verdict topic all read this one result, so they
cannot disagree. Nothing here does I/O or looks at the clock.
"""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from agents.evaluation.editorial import Review, reviews_of
from agents.evaluation.history import DELETED, EditorialFact, History, ScoreFact, TextFact
from agents.evaluation.order import in_order
from schemas.base import from_epoch_ms
from schemas.levels import LEVELS, is_low
from schemas.scored import RATER_CAUSES, TOO_LONG
from schemas.verdicts import AlertState, QueueName, VerdictEvent

RETRY_PAUSES_SECONDS = (10, 30, 120, 600, 3600, 21_600, 86_400, 259_200)
"""How long after each failed rating the next is tried."""
_OF_ONE_TRY = ("failed", "insufficient_evidence", TOO_LONG)
"""Causes that say nothing about a text which another try has rated."""


class Decision(NamedTuple):
    """An editor's score that covers an object as it is now."""

    score: int
    decided_at: int
    given_on: str
    """The object's id, or an identical copy's."""
    comment: str
    heading: str
    """Of the object that it was given on."""
    gravity: int
    """How the rater judged that object: see `_gravity`."""


@dataclass(frozen=True, slots=True)
class Verdict:
    id: str
    rating: ScoreFact
    """Of the present version, with the level that counts for each of its texts."""
    ratings: Sequence[ScoreFact]
    """Of all versions, in order, and so ending with `rating`."""
    reviews: Sequence[Review]
    """Oldest first, on any version."""
    decision: Decision | None
    uncleared: Sequence[ScoreFact]
    """The ratings that nothing has answered, whatever their level. Oldest first."""
    unanswered: Sequence[ScoreFact]
    """Those of them that call for an alert."""
    has_called_for_alert: bool
    """Whether any rating has, be it under an earlier alert level."""
    keeps_earlier_level: bool
    """Whether `rating` differs from the present version's latest score."""
    alert_level: int

    @property
    def alerting(self) -> ScoreFact | None:
        """The rating that the open alert is about."""
        low = [each for each in self.unanswered if each.is_at_most(self.alert_level)]
        return (low or self.unanswered)[-1] if self.unanswered else None

    @property
    def alert(self) -> AlertState | None:
        if self.unanswered:
            return "open"
        return "closed" if self.has_called_for_alert else None

    @property
    def alert_is_held_over(self) -> bool:
        """Whether the alert is about an earlier text, as the present one was read less."""
        return any(each.content != self.rating.content for each in self.unanswered)

    @property
    def alert_id(self) -> str | None:
        """One for each object and content, and a new one if a title undoes an editor's decision."""
        if not (alerting := self.alerting):
            return None
        undone = [
            each.seen.heading
            for each in self.reviews
            if each.seen and each.decides and each.seen.content == alerting.content
        ]
        named = "\n".join([alerting.content, self.id, *undone[-1:]])
        return hashlib.sha256(named.encode()).hexdigest()[:32]

    @property
    def queue(self) -> QueueName | None:
        """The editors' list that the object is on."""
        if self.decision:
            return None
        if alerting := self.alerting:
            return "low" if alerting.is_at_most(self.alert_level) else "unrated"
        if self.missed_before:
            return "low"
        unread = self.rating.unread
        if self.rating.level is None or "failed" in unread:
            return "unrated"
        return "incomplete" if unread else None

    @property
    def rank(self) -> tuple[int, float]:
        """Its place on that list, least first. Of the unrated, refusals come first."""
        if self.queue == "unrated":
            return -2 if self.unanswered else -1, 0
        if not self.unanswered and (missed := self.missed_before):
            return missed.score, missed.score
        rating = self.alerting or self.rating
        return rating.level or 0, rating.value or 0

    @property
    def pair(self) -> Review | None:
        """The latest score of an editor, with the rating of what that editor saw."""
        return next((each for each in reversed(self.reviews) if each.rating), None)

    @property
    def missed_before(self) -> EditorialFact | None:
        """The latest score, if it is low and the rater saw nothing. Then its word is not enough."""
        pair = self.pair
        if pair and pair.decides and is_low(pair.given.score) and pair.rating:
            return None if pair.rating.calls_for_alert(self.alert_level) else pair.given
        return None

    @property
    def audit(self) -> Review | None:
        """The first blind score."""
        return next((each for each in self.reviews if each.given.origin == "audit"), None)

    @property
    def retry_at(self) -> int | None:
        rating = self.rating
        if "failed" in rating.unread and 0 <= rating.retry < len(RETRY_PAUSES_SECONDS):
            return rating.scored_at + 1000 * RETRY_PAUSES_SECONDS[rating.retry]
        return None

    def event(self) -> VerdictEvent:
        rating, decision = self.rating, self.decision
        unread = rating.unread
        return VerdictEvent(
            id=self.id,
            status=rating.status,
            level=rating.level,
            value=rating.value,
            complete=not unread,
            unread=unread,
            editorial_score=decision and decision.score,
            comment=(decision and decision.comment) or None,
            decided_on=decision and decision.given_on,
            decided_at=decision and from_epoch_ms(decision.decided_at),
            alert=self.alert,
            alert_id=self.alert_id,
            queue=self.queue,
            rater=rating.rater,
            rule=rating.rule,
        )


def verdict_of(object_id: str, history: History, alert_level: int) -> Verdict | None:
    """None for an object that is deleted, or has no score yet."""
    scores = in_order(history.scores)
    events = list(_as_they_count(scores))
    if not events or events[-1].status == DELETED:
        return None
    present = events[-1]
    ratings = [each for each in events if each.status != DELETED]
    reviews = reviews_of(history, ratings)
    deciding = [(each.seen, each.given) for each in reviews if each.seen and each.decides]
    uncleared = _uncleared(events, [seen for seen, _ in deciding])
    unanswered = [each for each in uncleared if each.calls_for_alert(alert_level)]

    decision = None
    covering = [given for seen, given in deciding if _is_same_view(seen, present)]
    if covering and not unanswered:
        given, about = covering[-1], (present.heading, _gravity(present, alert_level))
        decision = Decision(given.score, given.rated_at, object_id, given.comment, *about)
    has_called = bool(history.alerts) or any(each.calls_for_alert(alert_level) for each in ratings)
    return Verdict(
        object_id,
        present,
        ratings,
        reviews,
        decision,
        uncleared,
        unanswered,
        has_called,
        keeps_earlier_level=present is not scores[-1],
        alert_level=alert_level,
    )


def settled_by_copy(verdict: Verdict, decision: Decision | None) -> Verdict:
    """The verdict, given the decision on an identical copy.

    That editor saw neither this object's earlier texts, nor its title and publisher, nor what its
    link leads to. So the decision does not clear an object that waits for one of those.
    """
    if not decision or verdict.decision or verdict.alert_is_held_over:
        return verdict
    rating = verdict.rating
    if rating.calls_for_alert(verdict.alert_level):
        is_worse = _gravity(rating, verdict.alert_level) < decision.gravity
        is_unseen = is_worse and rating.heading != decision.heading
    else:
        is_unseen = any(cause not in RATER_CAUSES for cause in rating.unread)
    if is_unseen and not is_low(decision.score):
        return verdict
    return replace(verdict, decision=decision, unanswered=())


def _uncleared(events: Sequence[ScoreFact], decided: Sequence[ScoreFact]) -> list[ScoreFact]:
    """A decision closes every alert before it. If its version returns, that is just a rating."""
    closing = {each.key for each in decided}
    uncleared: list[ScoreFact] = []
    for event in events:
        if event.status == DELETED or event.key in closing:
            uncleared = []
            continue
        uncleared = [each for each in uncleared if not _answers(event, each)]
        could_alert = event.calls_for_alert(LEVELS[-1])
        if could_alert and not (decided and any(_is_same_view(each, event) for each in decided)):
            uncleared.append(event)
    return uncleared


def _is_same_view(seen: ScoreFact, other: ScoreFact) -> bool:
    """Format 1 kept no heading of a deleted object."""
    return seen.content == other.content and seen.heading in ("", other.heading)


def _as_they_count(events: Sequence[ScoreFact]) -> Iterator[ScoreFact]:
    """Each event, with an earlier level for any text that it has failed on, or read less of."""
    latest: dict[tuple[int, str], ScoreFact] = {}
    for event in events:
        sources = []
        for kind, text in enumerate(event.texts):
            earlier = latest.get((kind, text.digest)) if text.digest else None
            stands = earlier and _stands_against(earlier.texts[kind], text)
            sources.append(earlier if earlier and stands else event)
        counted = event if all(each is event for each in sources) else _combined(event, sources)
        latest |= {(kind, text.digest): counted for kind, text in enumerate(event.texts)}
        yield counted


def _stands_against(earlier: TextFact, later: TextFact) -> bool:
    """By the editors' scale, so that no level depends on the alert level."""
    if later.level is None:
        return earlier.level is not None
    return is_low(earlier.level) and not is_low(later.level) and not _read_no_less(later, earlier)


def _combined(event: ScoreFact, sources: Sequence[ScoreFact]) -> ScoreFact:
    texts = []
    for kind, source in enumerate(sources):
        text = source.texts[kind]
        lasting = (cause for cause in event.texts[kind].unread if cause not in _OF_ONE_TRY)
        texts.append(text._replace(unread=tuple(dict.fromkeys((*text.unread, *lasting)))))
    level, value, worst = min(
        (text.level, text.value or 0, kind)
        for kind, text in enumerate(texts)
        if text.level is not None
    )
    rater, rule = sources[worst].rater, sources[worst].rule
    return event._replace(
        status="scored", level=level, value=value, texts=tuple(texts), rater=rater, rule=rule
    )


def _answers(later: ScoreFact, alerting: ScoreFact) -> bool:
    """Whether the later rating takes the other's place. If it is low, it alerts in its turn."""
    return later.level is not None and all(map(_read_no_less, later.texts, alerting.texts))


def _read_no_less(later: TextFact, earlier: TextFact) -> bool:
    """It has no gap that the earlier did not have: the slant may have moved into a new one."""
    if not later.unread:
        return True
    if not _gaps(later) <= _gaps(earlier) - {"refused"}:
        return False
    if later.level is None:
        return earlier.level is None
    return later.chars_read >= earlier.chars_read


def _gaps(text: TextFact) -> set[str]:
    return {cause if cause in RATER_CAUSES else "missing" for cause in text.unread}


def _gravity(rating: ScoreFact, alert_level: int) -> int:
    """The level, where a refusal counts as one that alerts, and no level as the highest."""
    level = max(LEVELS) if rating.level is None else rating.level
    return min(level, alert_level) if rating.calls_for_alert(alert_level) else level
