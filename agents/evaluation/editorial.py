"""Which of the editors' scores count, and which version each was given on."""

from collections.abc import Sequence
from typing import NamedTuple

from agents.evaluation.history import EditorialFact, History, ScoreFact
from agents.evaluation.order import by_arrival, in_order
from schemas.stamps import UNKNOWN_PARTITION


class Review(NamedTuple):
    """An editor's score, with what it is about."""

    given: EditorialFact
    seen: ScoreFact | None
    """The rating of the version that the editor saw. None until that has been read."""
    rating: ScoreFact | None
    """The latest rating of the same texts, title and publisher."""

    @property
    def decides(self) -> bool:
        """A score that names no text, and is older than the version, may be of another text."""
        if self.seen is None:
            return False
        names_text = self.given.content or self.given.origin == "object"
        return bool(names_text) or self.given.rated_at >= self.seen.stamp.stated_from


def reviews_of(history: History, ratings: Sequence[ScoreFact]) -> list[Review]:
    """Oldest first. `ratings` are in order, and hold no deletion."""
    if not history.editorial_scores:
        return []
    latest = {each.view: each for each in ratings}
    counting = _without_echoes(without_repeats(history.editorial_scores))
    counting.sort(key=lambda each: (each.rated_at, each.stamp))
    seen = [_seen_by(each, ratings) for each in counting]
    return [
        Review(given, rating, rating and latest[rating.view])
        for given, rating in zip(counting, seen, strict=True)
        if not _came_from_a_copy(given, rating, history)
    ]


def without_repeats(scores: Sequence[EditorialFact]) -> list[EditorialFact]:
    """In order of arrival, without the scores that a republished object brings again."""
    embedded = in_order(each for each in scores if each.origin == "object")
    sent = by_arrival(each for each in scores if each.origin != "object")
    # The objects' scores take their turns in the order of the objects' versions.
    turns = sorted((each.stamp[:3], each.origin == "object") for each in (*embedded, *sent))
    queues = {True: iter(embedded), False: iter(sent)}
    kept, last_embedded = [], None
    for _, is_embedded in turns:
        score = next(queues[is_embedded])
        if is_embedded:
            if score.score == last_embedded:
                continue
            last_embedded = score.score
        kept.append(score)
    return kept


def _without_echoes(scores: Sequence[EditorialFact]) -> list[EditorialFact]:
    """A platform that has learnt an editor's score sends it back with the object's next version."""
    kept: list[EditorialFact] = []
    not_sent_back: list[int] = []
    for each in scores:
        if each.origin != "object":
            not_sent_back.append(each.score)
        elif each.score in not_sent_back:
            del not_sent_back[: not_sent_back.index(each.score) + 1]
            continue
        kept.append(each)
    return kept


def _came_from_a_copy(score: EditorialFact, seen: ScoreFact | None, history: History) -> bool:
    """The same echo, of a decision that has settled an earlier text as a copy."""
    return score.origin == "object" and any(
        seen and each.score == score.score and each.content != seen.content
        for each in history.copy_decisions
    )


def _seen_by(score: EditorialFact, ratings: Sequence[ScoreFact]) -> ScoreFact | None:
    stamp = score.stamp
    if score.origin == "object":
        if stamp.partition == UNKNOWN_PARTITION:  # it has only the time of its version
            since = (each for each in ratings if each.stamp.time >= score.rated_at)
            return next(since, ratings[-1] if ratings else None)
        return next((each for each in ratings if each.stamp[1:3] == stamp[1:3]), None)
    named = [
        each
        for each in ratings
        if score.content in ("", each.content) and score.heading in ("", each.heading)
    ]
    # A platform shows a text as soon as it sends it, our page only once it has a score.
    on_platform = score.origin == "direct"
    shown = [
        each
        for each in named
        if (each.entered_at if on_platform and each.entered_at else each.scored_at)
        <= score.rated_at
    ]
    return shown[-1] if shown else _by_own_time(score, named)


def _by_own_time(score: EditorialFact, ratings: Sequence[ScoreFact]) -> ScoreFact | None:
    """For a score from before any version reached Kafka, as in an import.

    A new text under an unchanged time is of an unknown moment, and so is not taken.
    """
    seen = ratings[0] if ratings else None
    for each in ratings:
        if seen and seen.stamp.stated_from < each.stamp.stated_from <= score.rated_at:
            seen = each
    return seen
