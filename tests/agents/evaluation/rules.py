"""The rules of a verdict, stated a second time, for the histories that random_histories.py draws.

This shares no code with the product, and favours being obvious over being quick.
"""

from dataclasses import dataclass

KINDS = ("description", "full_text")


def ordered(versions):
    """The later arrival wins, unless both state a time and its is older."""
    if not versions:
        return []
    winner = versions[0]
    for each in versions[1:]:
        if not (each.stated and winner.stated and each.stated[1] < winner.stated[0]):
            winner = each
    return [*ordered([each for each in versions if each is not winner]), winner]


@dataclass
class Text:
    level: int | None
    gaps: set

    @property
    def is_low(self):
        return self.level is not None and self.level <= 2

    def read_no_less_than(self, other):
        has_new_gap = self.gaps - (other.gaps - {"refused"})
        # The drawn texts are read as far as each other when both are cut.
        return not self.gaps or (not has_new_gap and (self.level is None) <= (other.level is None))


@dataclass
class Rating:
    version: object
    at: int
    texts: list

    @property
    def level(self):
        return min((each.level for each in self.texts if each.level is not None), default=None)

    @property
    def gaps(self):
        return {gap for each in self.texts for gap in each.gaps}

    @property
    def is_low(self):
        return any(each.is_low for each in self.texts)

    @property
    def alerts(self):
        return self.is_low or "refused" in self.gaps


def ratings_of(versions):
    """In order, with None for a deletion. A failure never replaces a level of the same text."""
    counting = {}
    for version in ordered(versions):
        if not version.texts:
            yield None
        for at, outcomes in version.ratings:
            texts = []
            for text, outcome in zip(version.texts, outcomes, strict=True):
                gap = {"cut": "too_long", "down": "timeout"}.get(outcome, outcome)
                level = 4 if outcome == "cut" else outcome if isinstance(outcome, int) else None
                now = Text(level, {gap} if isinstance(gap, str) else set())
                before = counting.get(text)
                if text and before and before.level is not None:
                    is_less = before.is_low and not now.read_no_less_than(before)
                    if level is None or is_less:
                        now = Text(before.level, before.gaps | now.gaps & {"refused"})
                counting[text] = now
                texts.append(now)
            yield Rating(version, at, texts)


def counted_scores(versions, scores):
    """Oldest first, without those that the platform merely sends back."""
    inside = {each.names: each for each in scores if each.origin == "object"}
    in_version_order = iter(ordered([each for each in versions if each in inside]))
    counted, last_inside, to_come_back = [], None, []
    for each in scores:
        if each.origin != "object":
            counted.append(each)
            to_come_back.append(each.value)
        elif (each := inside[next(in_version_order)]).value != last_inside:
            last_inside = each.value
            if each.value in to_come_back:
                to_come_back = to_come_back[to_come_back.index(each.value) + 1 :]
            else:
                counted.append(each)
    return sorted(counted, key=lambda each: (each.time, each.arrived))


def seen_by(score, ratings):
    if score.origin == "object":
        return next(each for each in ratings if each.version is score.names)
    if score.names:
        return [r for r in ratings if r.version.view == score.names.view and r.at <= score.time][-1]
    if shown := [each for each in ratings if each.version.arrived <= score.time]:
        return shown[-1]
    dated = [r for r in ratings if r.version.stated and r.version.stated[0] <= score.time]
    return max([ratings[0], *dated], key=lambda r: min(r.version.stamp[3], r.version.arrived))


class Expected:
    def __init__(self, id, versions, scores):
        self.id, events = id, list(ratings_of(versions))
        self.present = events[-1] if events else None
        ratings = [each for each in events if each]
        self.has_alerted = any(each.alerts for each in ratings)
        self.pairs, decided, closing, self.was_missed = [], {}, [], False
        for score in counted_scores(versions, scores) if ratings else ():
            rating = seen_by(score, ratings)
            seen = rating.version
            self.pairs.append((score, [r for r in ratings if r.version.view == seen.view][-1]))
            if score.names or score.time >= min(seen.stamp[3], seen.arrived):
                decided[seen.view] = score
                closing.append(rating)
            is_rejected = decided.get(seen.view) is score and score.value <= 2
            self.was_missed = is_rejected and not self.pairs[-1][1].alerts

        def closes(later, alerting):
            if later is None or any(later is each for each in closing):
                return True
            no_less = map(Text.read_no_less_than, later.texts, alerting.texts)
            return later.level is not None and all(no_less)

        self.open = [
            each
            for at, each in enumerate(events)
            if each and each.alerts and each.version.view not in decided
            if not any(closes(later, each) for later in events[at + 1 :])
        ]
        self.decision = self.present and not self.open and decided.get(self.present.version.view)

    def verdict(self, everything):
        if not (present := self.present):
            return None
        # With the same texts and title, and nothing else in the heading, objects are identical.
        copies = [
            e for e in everything if e.decision and e.present.version.view == present.version.view
        ]
        is_held_over = any(each.version.content != present.version.content for each in self.open)
        by = self if self.decision else None
        if not by and not is_held_over:
            by = min(copies, key=lambda e: (e.decision.value, e.decision.time, e.id), default=None)
            if by and by.decision.value > 2 and "timeout" in present.gaps and not present.alerts:
                by = None
        if by:
            queue = None
        elif self.open:
            queue = "low" if any(each.is_low for each in self.open) else "unrated"
        elif self.was_missed:
            queue = "low"
        elif present.level is None or "failed" in present.gaps:
            queue = "unrated"
        else:
            queue = "incomplete" if present.gaps else None
        return {
            "level": present.level,
            "unread": present.gaps,
            "complete": not present.gaps,
            "editorial_score": by and by.decision.value,
            "decided_on": by and by.id,
            "alert": "open" if self.open and not by else "closed" if self.has_alerted else None,
            "queue": queue,
        }

    def observations(self):
        """(time, dimension, series, editorial score, level)."""
        for score, rating in self.pairs[-1:]:
            yield score.time, "text", "verdict", score.value, rating.level
            yield score.time, "alert", "alert" if rating.alerts else "silent", score.value, -1
            for kind, text in zip(KINDS, rating.texts, strict=True):
                yield score.time, "text", kind, score.value, text.level
        for score, rating in [pair for pair in self.pairs if pair[0].origin == "audit"][:1]:
            yield score.time, "audit", "", score.value, rating.level
            yield score.time, "audit_alert", "alert" if rating.alerts else "silent", score.value, -1
