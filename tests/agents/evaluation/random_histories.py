"""Draws what can happen to an object: versions, ratings, deletions and editors' scores."""

from dataclasses import dataclass, field

from agents.similarity.document import content_hash
from tests.agents.evaluation.rules import Expected
from tests.support.evaluation import (
    Log,
    deletion,
    editorial,
    rated,
    scored,
)

HOUR = 3_600_000
DAY = 24 * HOUR
START = 20_000 * DAY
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


def draw_records(rng, ids, steps):
    histories = {id: draw_history(rng, id, rng.randint(*steps)) for id in ids}
    events = [event for id, history in histories.items() for event in events_of(id, *history)]
    log = Log()
    records = [log.record(event, at) for at, event in sorted(events, key=lambda each: each[0])]
    return records, [Expected(id, *history) for id, history in histories.items()]
