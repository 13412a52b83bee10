"""Random histories, in random order and batches, against a plain computation from scratch."""

import random
from collections import Counter, defaultdict
from datetime import datetime

import pytest

from agents.evaluation.agreement.pairs import Dimension
from agents.evaluation.settings import span_of
from agents.evaluation.store import queries, tallies
from agents.evaluation.store.connection import reading
from agents.evaluation.store.writer import open_writer
from schemas.base import epoch_ms
from streams.topics import Topic
from tests.support.evaluation import Log, batch_of, deletion, editorial, score

HOUR = 3_600_000
NOW = 500_000 * HOUR
LEVELS = [None, 0, 1, 2, 3, 4, 5]


def random_score(rng, id, version, text):
    levels = {kind: rng.choice(LEVELS) for kind in ("description", "full_text")}
    level = min((each for each in levels.values() if each is not None), default=None)
    unscored = rng.choice(["insufficient_evidence", "refused", "failed"])
    texts = {
        kind: {"status": unscored if each is None else "scored", "level": each, "text": text}
        for kind, each in levels.items()
    }
    return score(
        id,
        level,
        version,
        status=unscored if level is None else "scored",
        texts=texts,
        rater=rng.choice("ab"),
        disciplines=rng.sample(["Physik", "Politik", "Kunst"], rng.randrange(3)),
    )


def random_events(rng):
    """(Kafka time, topic, event), oldest first. Some are sent twice."""
    found = []
    for id in map(str, range(25)):
        versions = [NOW - rng.randrange(60 * 24) * HOUR for _ in range(rng.randint(1, 4))]
        for _ in range(rng.randrange(12)):
            version = rng.choice(versions)  # a repeated version is a re-rating
            at = rng.randint(version, NOW)
            rated = random_score(rng, id, version, text=f"Text {version // HOUR % 3}")
            by_editor = editorial(
                id,
                rng.randrange(6),
                rng.choice([None, version, NOW + HOUR]),
                editor=rng.choice(["", "x", "y", "z"]),
                origin=rng.choice(["direct", "review", "audit"]),
            )
            embedded = editorial(id, rng.choice([2, 4]), version, origin="object")
            topic, event = rng.choice(
                [(Topic.SCORES, rated), (Topic.EDITORIAL_SCORES, by_editor)] * 4
                + [(Topic.SHADOW_SCORES, rated), (Topic.EDITORIAL_SCORES, embedded)] * 3
                + [(Topic.SCORES, deletion(id, version))]
            )
            found += [(at + again, topic, event) for again in range(rng.choice([1, 1, 2]))]
    return sorted(found, key=lambda each: each[0])


def from_scratch(events, since):
    """Counts by dimension, series, editorial score, level and shadow level."""
    latest, opinions = {}, defaultdict(list)
    for at, topic, event in events:
        if topic is Topic.EDITORIAL_SCORES:
            own = event["rated_at"] and epoch_ms(datetime.fromisoformat(event["rated_at"]))
            opinions[event["id"]].append(event | {"time": min(own or at, at)})
        elif event["version"] >= latest.get((topic, event["id"]), event)["version"]:
            latest[topic, event["id"]] = event | {"time": at}

    counts = Counter()

    def count(dimension, name, time, gold=-1, level=-1, shadow=-1):
        if time >= since and None not in (level, shadow):
            counts[dimension, name, gold, level, shadow] += 1

    for (topic, id), live in latest.items():
        if topic is not Topic.SCORES or live.get("deleted"):
            continue
        level = live["level"]
        count("status", live["status"], live["time"], level=-1 if level is None else level)
        given = []
        for each in sorted(opinions[id], key=lambda each: each["time"]):
            embedded = [earlier["score"] for earlier in given if earlier["origin"] == "object"]
            if each["origin"] != "object" or embedded[-1:] != [each["score"]]:
                given.append(each)
        if not given:
            continue
        gold = given[-1]["time"], given[-1]["score"]
        count("text", "verdict", *gold, level)
        count("rater", f"{live['rater']}\ndefault@1", *gold, level)
        count("day", str(gold[0] // (24 * HOUR)), *gold, level)
        for kind, text in live["texts"].items():
            count("text", kind, *gold, text["level"])
        for discipline in live["disciplines"]:
            count("discipline", discipline, *gold, level)
        shadow = latest.get((Topic.SHADOW_SCORES, id))
        if shadow and shadow["texts"]["full_text"]["text"] == live["texts"]["full_text"]["text"]:
            count("shadow", f"{shadow['rater']}\ndefault@1", *gold, level, shadow["level"])
        for audit in [each for each in given if each["origin"] == "audit"][-1:]:
            count("audit", "", audit["time"], audit["score"], level)
            refused = any(text["status"] == "refused" for text in live["texts"].values())
            if audit["score"] <= 2:
                caught = refused or level in (0, 1, 2)
                count("audit_low", "caught" if caught else "missed", audit["time"])
        by_editor = {}
        for each in reversed(given):
            if each.get("editor"):
                by_editor.setdefault(each["editor"], each)
        if len(by_editor) > 1:
            last, before, *_ = by_editor.values()
            count("editors", "", last["time"], last["score"], before["score"])
    return counts


def stored(settings, window, now):
    with reading(settings.data_dir) as db:
        found = tallies.read(db, span_of(window), now, list(Dimension))
    return {
        (dimension, name, *cell): n
        for dimension, series in found.items()
        for name, counts in series.items()
        for cell, n in counts.items()
    }


def what_editors_see(settings):
    with reading(settings.data_dir) as db:
        lists = [queries.queue(db, "low"), queries.queue(db, "unrated"), queries.special_cases(db)]
        due = db.execute("SELECT alert_id FROM outbox").fetchall()
        return [queries.item(db, str(id)) for id in range(25)], *map(set, (*lists, due))


@pytest.mark.parametrize("seed", range(25))
async def test_any_order_of_arrival_gives_what_a_computation_from_scratch_gives(
    seed, settings, store, tmp_path
):
    rng, log = random.Random(seed), Log()
    events = random_events(rng)
    records = [log.record(event, at, topic, rng.randrange(3)) for at, topic, event in events]
    arriving = records + rng.sample(records, 30)
    rng.shuffle(arriving)
    clock = NOW - 40 * 24 * HOUR
    while arriving:
        size, clock = rng.randint(1, 15), clock + rng.randint(-24, 96) * HOUR
        await store.write(batch_of(arriving[:size]), now=clock)
        del arriving[:size]

    for window in (*settings.windows, "3d"):
        for now in (NOW, NOW + rng.randrange(30 * 24) * HOUR):
            assert stored(settings, window, now) == from_scratch(events, now - span_of(window))

    at_once = settings.model_copy(update={"data_dir": tmp_path / "at-once"})
    async with open_writer(at_once, "cluster") as other:
        await other.write(batch_of(records))
    assert what_editors_see(settings) == what_editors_see(at_once)
