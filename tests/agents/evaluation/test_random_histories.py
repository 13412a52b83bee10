"""Random histories, read in any order and with repeats, against the rules stated a second time.

The statement here shares no code with the product, and favours being obvious over being quick.
"""

import random
from collections import Counter
from dataclasses import dataclass, field

import pytest

from agents.evaluation import pruning, reader
from agents.evaluation.agreement import totals, window_counts
from agents.evaluation.agreement.pairs import Dimension
from agents.evaluation.settings import span_of
from agents.similarity.document import content_hash
from tests.support.evaluation import (
    Log,
    batch_of,
    deletion,
    editorial,
    open_evaluation,
    rated,
    scored,
)

HOUR = 3_600_000
DAY = 24 * HOUR
START = 20_000 * DAY
KINDS = ("description", "full_text")
IDS = [str(n) for n in range(30)]


@dataclass(eq=False)
class Version:
    """An event on `learning-objects`. Without texts it is a deletion."""

    stamp: tuple
    texts: tuple = ()
    title: str = ""
    ratings: list = field(default_factory=list)
    """For each try: when, and each text's level, `failed`, `refused`, `cut`, `down` or None."""

    @property
    def arrived(self):
        return self.stamp[0]

    @property
    def stated(self):
        """A clock that runs ahead states nothing."""
        return self.stamp[3:] if 0 < self.stamp[3] <= self.arrived else None

    @property
    def content(self):
        return tuple(text or "" for text in self.texts)

    @property
    def view(self):
        return self.content, self.title


@dataclass(eq=False)
class Score:
    arrived: int
    time: int
    value: int
    origin: str
    editor: str
    names: Version | None
    """The version on the editor's page, or the one that has the score inside."""


# What happens


def draw_rating(rng, texts):
    """The rater is never wrong about what it reads. `cut` misses the slant at a text's end."""

    def outcome(text):
        if text in (None, ""):
            return None if text is None else "down"
        level = rng.randint(0, 2) if "schief" in text else rng.randint(3, 5)
        return rng.choice([level] * 7 + ["failed", "failed", "refused", "cut"])

    return tuple(map(outcome, texts))


def draw_history(rng, id, steps):
    versions, scores, now = [], [], START
    # Some objects share their texts, and so are copies.
    own = rng.choice(["", "", id])
    descriptions = [f"Text {own} {kind}" for kind in ("eins", "schief")]
    full_texts = [None, "", *(f"Seite {own} {kind}" for kind in ("gut", "schief"))]
    for offset in range(steps):
        now += rng.randint(1, 30) * HOUR
        live = [each for each in versions if each.texts]
        instant = rng.choice([now - rng.randrange(100) * HOUR, START, now + 3_000_000])
        day = instant // DAY * DAY
        stated = rng.choice([(0, 0), (instant, instant), (instant, instant), (day, day + DAY - 1)])
        stamp = (now, rng.randrange(3), offset, *stated)
        step = rng.choice(["publish"] * 5 + ["score"] * 3 + ["rate again", "delete"])
        if step == "publish":
            texts = rng.choice(descriptions), rng.choice(full_texts)
            version = Version(stamp, texts, rng.choice(["Eins", "Eins", "Zwei"]))
            version.ratings.append((now + 5, draw_rating(rng, texts)))
            versions.append(version)
            # Which copy's score a platform can send back depends on when that was read.
            if own and rng.random() < 0.6:
                time = min(version.stated[1], now) if version.stated else now
                scores.append(Score(now, time, rng.choice([1, 4]), "object", "", version))
        elif step == "delete":
            versions.append(Version(stamp))
        elif step == "rate again" and live:
            live[-1].ratings.append((now, draw_rating(rng, live[-1].texts)))
        elif step == "score":
            origin = rng.choice(["direct", "review", "audit"]) if live else "direct"
            names = None if origin == "direct" else rng.choice(live[-2:])
            time = now if names else rng.choice([now, now, now - rng.randrange(200) * HOUR - 7])
            scores.append(
                Score(now, time, rng.choice([0, 1, 4, 5]), origin, rng.choice("xy"), names)
            )
    return versions, scores


def events_of(id, versions, scores):
    """(Kafka's timestamp, event)."""
    for version in versions:
        if not version.texts:
            yield version.arrived, deletion(id, 0, stamp=version.stamp)
        for at, outcomes in version.ratings:
            texts = [
                rated(text, 4, chars_read=3) if outcome == "cut" else text and rated(text, outcome)
                for text, outcome in zip(version.texts, outcomes, strict=True)
            ]
            fetch = "timeout" if "down" in outcomes else "ok"
            yield at, scored(id, version.stamp, *texts, title=version.title, fetch=fetch)
    for each in scores:
        fields = {"origin": each.origin, "editor": each.editor}
        if each.origin == "object":
            fields["object_stamp"] = each.names.stamp
        elif each.names:
            fields["content"] = content_hash(each.names.content)
            fields["heading_hash"] = content_hash([each.names.title, ""])[:12]
        yield each.arrived, editorial(id, each.value, each.time, **fields)


# The rules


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
    version: Version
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


# The comparison


def check(evaluation, expected, now):
    listed = {id for name in ("low", "unrated", "incomplete") for id in evaluation.queue(name)}
    for each in expected:
        wanted, found = each.verdict(expected), evaluation.verdict(each.id)
        if wanted is None:
            assert (found, evaluation.ask(reader.score_of, each.id)) == (None, None)
            continue
        assert {name: getattr(found, name) for name in wanted} | {
            "unread": set(found.unread)
        } == wanted, each.id
        shown = evaluation.ask(reader.score_of, each.id)
        texts = [shown.texts[kind].text if kind in shown.texts else "" for kind in KINDS]
        assert tuple(texts) == each.present.version.content
        assert (shown.level, shown.complete) == (found.level, found.complete)

        group = [c.item.id for c in evaluation.ask(reader.copies, each.id, 100).found if c.in_group]
        is_listed = not listed.isdisjoint([each.id, *group])
        assert is_listed == bool(found.queue)
        if any("schief" in text for text in texts):  # silence means safe
            assert is_listed or found.editorial_score is not None

    for window in (*evaluation.settings.windows, "3d"):
        since = now - span_of(window)
        observed = (o for each in expected if each.present for o in each.observations())
        wanted = Counter(o[1:] for o in observed if o[0] >= since and o[-1] is not None)
        dimensions = [Dimension.TEXT, Dimension.AUDIT, Dimension.ALERT, Dimension.AUDIT_ALERT]
        found = evaluation.ask(window_counts.read, span_of(window), now, dimensions)
        assert wanted == {
            (dimension, name, editorial, level): n
            for dimension, series in found.items()
            for name, counts in series.items()
            for (editorial, level, _), n in counts.items()
        }


def draw_records(rng, ids, steps):
    histories = {id: draw_history(rng, id, rng.randint(*steps)) for id in ids}
    events = [event for id, history in histories.items() for event in events_of(id, *history)]
    log = Log()
    records = [log.record(event, at) for at, event in sorted(events, key=lambda each: each[0])]
    return records, [Expected(id, *history) for id, history in histories.items()]


async def read_in_batches(rng, evaluation, records):
    clock = START
    while records:
        size, clock = rng.randint(1, 25), clock + rng.randint(-24, 96) * HOUR
        await evaluation.intake.write(batch_of(records[:size]), now=clock)
        records = records[size:]
        if rng.random() < 0.3:
            await evaluation.raise_alerts()
            await evaluation.log_state()
    await evaluation.raise_alerts()
    await evaluation.log_state()


async def check_rebuilds(evaluation, expected, now, tmp_path):
    """From the state log alone, both as it was written and as compaction leaves it."""
    compacted = {record.key: record for record in evaluation.state_log}.values()
    for name, records in {"whole": evaluation.state_log, "compacted": list(compacted)}.items():
        async with open_evaluation(evaluation.settings, tmp_path / name) as rebuilt:
            for at in range(0, len(records), 40):
                await rebuilt.intake.write(batch_of(records[at : at + 40]), caught_up=False)
            assert await rebuilt.raise_alerts() == []
            check(rebuilt, expected, now)
            assert rebuilt.ask(totals.read) == evaluation.ask(totals.read)


@pytest.mark.parametrize("seed", range(30))
async def test_any_order_of_reading_gives_what_the_rules_say(seed, evaluation, tmp_path):
    rng = random.Random(seed)
    records, expected = draw_records(rng, IDS, steps=(1, 12))
    arriving = records + rng.sample(records, 30)
    rng.shuffle(arriving)
    await read_in_batches(rng, evaluation, arriving)

    now = START + rng.randrange(8 * 24, 20 * 24) * HOUR
    check(evaluation, expected, now)
    alert_ids = [alert.alert_id for alert in evaluation.alerts]
    assert len(alert_ids) == len(set(alert_ids))
    await check_rebuilds(evaluation, expected, now, tmp_path)


@pytest.mark.parametrize("seed", range(5))
async def test_a_long_history_is_pruned_and_keeps_its_verdict(seed, evaluation, tmp_path):
    rng = random.Random(seed)
    records, expected = draw_records(rng, IDS[:4], steps=(200, 250))
    await read_in_batches(rng, evaluation, records)

    now = START + 150 * DAY
    check(evaluation, expected, now)
    kept = evaluation.rows("SELECT max(json_array_length(facts, '$.scores')) FROM histories")
    assert kept[0][0] < 3 * pruning.MOST_KEPT
    await check_rebuilds(evaluation, expected, now, tmp_path)
