"""Grouping: `python -m benchmarks.grouping copies GENRES.jsonl`, or `... look-ups [--objects N]`.

`copies` derives copies from real paragraphs, tunes on half of the documents and reports on the
others. `look-ups` fills a store with synthetic objects, and then one ten times as large.
"""

import argparse
import asyncio
import json
import random
import re
import shutil
import sqlite3
import tempfile
import textwrap
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import accumulate, combinations
from pathlib import Path
from typing import Any

import numpy as np

from agents.evaluation.batch import Batch
from agents.evaluation.copies import decided, queries
from agents.evaluation.intake import Intake, open_intake
from agents.evaluation.settings import EvaluationSettings
from agents.evaluation.store.connection import Database, reading, store_path
from agents.similarity.document import Document
from agents.similarity.groups import Groups
from agents.similarity.tuning import Pair, measure, split, tune
from streams.records import Record
from streams.topics import Topic

rng = random.Random(0)

BOILERPLATE = (
    "Dieses Document steht unter einer freien Lizenz und darf im Unterricht verwendet werden.",
    "Startseite | Fächer | Materialien | Über uns | Kontakt | Impressum | Datenschutz",
    "Melde dich für unseren Newsletter an und erhalte jede Woche neue Arbeitsblätter per Mail.",
    "Hat dir dieser Beitrag geholfen? Teile ihn mit deiner Klasse oder schreibe uns deine Meinung.",
    "Alle Angaben wurden von der Redaktion sorgfältig geprüft, erfolgen aber ohne Gewähr.",
)


def cut(text: str) -> str:
    return text[: round(len(text) * rng.uniform(0.4, 0.9))] + " …"


def framed(text: str, frame: list[str] | None = None) -> str:
    head, *foot = frame or rng.sample(BOILERPLATE, rng.randint(1, 3))
    return "\n".join([head, text, *foot])


def reformatted(text: str) -> str:
    return rng.choice(
        [
            textwrap.fill(text, 40),
            text.upper(),
            "- " + text.replace(". ", ".\n- ").replace("„", '"').replace("“", '"'),
            re.sub(r"([a-zäöü]{6})([a-zäöü]{6})", "\\1-\n\\2", text),
        ]
    )


KINDS: dict[str, Callable[[str], str]] = {
    "cut short": cut,
    "boilerplate added": framed,
    "reformatted": reformatted,
    "all three": lambda text: reformatted(framed(cut(text))),
}


def derive_pairs(rows: list[dict[str, str]]) -> Iterator[tuple[str, Pair]]:
    """Each paragraph against its copies, and against a neighbour with and without one frame.

    A neighbour is of the same document if there is one, else of the same publisher or party.
    """
    rows = sorted(rows, key=lambda row: (row["group"], row["doc"]))
    for row in rows:
        for kind, change in KINDS.items():
            yield kind, Pair(Document(row["text"]), Document(change(row["text"])), True, row["doc"])
    for row, other in zip(rows[::2], rows[1::2], strict=False):
        frame = rng.sample(BOILERPLATE, rng.randint(1, 3))
        for first, second in (
            (row["text"], other["text"]),
            (framed(row["text"], frame), framed(other["text"], frame)),
            (framed(cut(row["text"]), frame), framed(cut(other["text"]), frame)),
        ):
            yield "different", Pair(Document(first), Document(second), False, row["doc"])


def measure_copies(path: Path) -> None:
    rows = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    kinds = {pair: kind for kind, pair in derive_pairs(rows)}
    print("Copies with one change each")
    _measure_pairs({pair: kind for pair, kind in kinds.items() if kind != "all three"})
    print("\nHarder: a quarter of the copies have all three changes at once")
    _measure_pairs(kinds)


def _measure_pairs(kinds: dict[Pair, str]) -> None:
    default = EvaluationSettings().copy_threshold
    tuning = tune(list(kinds), 0.99, default)
    held_back = split(list(kinds))[1]
    for name, threshold, outcome in (
        ("tuned", tuning.threshold, tuning.held_back),
        ("default", default, tuning.held_back_at_present),
    ):
        print(f"Held back, at the {name} threshold {threshold:.3f}: {outcome}")
        report("  precision", outcome.precision.value, at_least=0.99)
        report("  recall", outcome.recall.value, at_least=0.9)
        for kind in KINDS:
            if of_kind := [pair for pair in held_back if kinds[pair] == kind]:
                report(f"    {kind}", measure(of_kind, threshold).recall.value)
    report("Recall of the candidates", tuning.candidate_recall.value)

    precision, recall = _grouped([pair for pair in held_back if pair.is_same], default)
    print("Groups of those texts in random order, at the default threshold")
    report("  precision, over all pairs within a group", precision)
    report("  copies in the group of their original", recall)


def _grouped(pairs: list[Pair], threshold: float) -> tuple[float, float]:
    origins = {each: pair.first for pair in pairs for each in (pair.first, pair.second)}
    groups, found = Groups(threshold), defaultdict(list)
    for item, material in enumerate(rng.sample(list(origins), len(origins))):
        found[groups.place(item, material)[0].representative].append(material)
    together = [two for members in found.values() for two in combinations(members, 2)]
    wrong = sum(origins[first] != origins[second] for first, second in together)
    right = sum(origins[first] == second or origins[second] == first for first, second in together)
    return 1 - wrong / len(together), right / (len(origins) - len(set(origins.values())))


WORDS = ["".join(rng.choices("abdeeghiklmnnorstu", k=rng.randint(3, 11))) for _ in range(50_000)]
WORDS = [word.title() if n > 100 and n % 3 == 0 else word for n, word in enumerate(WORDS)]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
IN_100 = {"low": 2, "decided": 3}
"""The objects that are in the index. All others are ordinary."""


def words(count: int) -> str:
    return " ".join(rng.choices(WORDS, cum_weights=ZIPF, k=count))


def score(object_id: str, level: int, title: str, text: str) -> Record:
    verdict = {"status": "scored", "level": level, "value": level}
    event = {"id": object_id, "title": title, "rater": "a", "rule": "default@1", **verdict}
    return record(Topic.SCORES, event | {"texts": {"description": verdict | {"text": text}}})


def record(topic: Topic, event: dict[str, Any]) -> Record:
    return Record(topic, 0, 0, 1, None, json.dumps(event).encode())


def texts(count: int) -> Iterator[tuple[str, str]]:
    """Titles and texts. One in 10 has the one boilerplate text, and one in 5 is a near copy."""
    title = text = ""
    for n in range(count):
        if n % 5 == 4:
            yield title, f"{text} {words(5)}"
        else:
            title, text = words(5), " ".join(BOILERPLATE) if n % 10 == 0 else words(100)
            yield title, text


async def grow(intake: Intake, path: Path, start: int, end: int) -> None:
    """Ordinary objects have no part in the index, and so are copied by SQL to save time."""
    for first in range(start, end, 10_000):
        batch = Batch()
        for n, (title, text) in enumerate(texts(100 * IN_100["low"])):
            batch.add(score(f"low-{first + n}", 2, title, text))
        for n, (title, text) in enumerate(texts(100 * IN_100["decided"])):
            batch.add(score(f"decided-{first + n}", 4, title, text))
            batch.add(record(Topic.EDITORIAL_SCORES, {"id": f"decided-{first + n}", "score": 4}))
        await intake.write(batch)  # groups 200, which is all
        await intake.store.run(decided.index_some, 1000)
    ordinary = (end - start) * (100 - sum(IN_100.values())) // 100
    with closing(sqlite3.connect(path)) as db, db:
        (last,) = db.execute("SELECT max(key) FROM objects").fetchone()
        db.executescript(
            f"""PRAGMA cache_size = -500000; BEGIN;
            WITH n(key) AS (SELECT {last + 1} UNION ALL SELECT key + 1 FROM n LIMIT {ordinary})
            INSERT INTO objects SELECT key, hex(randomblob(18)) FROM n;
            INSERT INTO details SELECT key, title, publisher, event
            FROM details CROSS JOIN objects WHERE key > {last} AND object = {last};
            INSERT INTO verdicts (object, change, event, fingerprint)
            SELECT key, key, '{{}}', random() FROM objects WHERE key > {last};"""
        )


def timed(data_dir: Path, ask: Callable[[Database, str], object], object_id: str) -> list[float]:
    started = time.perf_counter(), time.thread_time()
    with reading(data_dir) as db:
        ask(db, object_id)
    return [time.perf_counter() - started[0], time.thread_time() - started[1]]


async def measure_look_ups(folder: Path, objects: int) -> None:
    small, large = (EvaluationSettings(data_dir=folder / name) for name in ("small", "large"))
    for start, end in ((0, objects), (objects, 10 * objects)):
        async with open_intake(large, "cluster") as intake:
            await grow(intake, store_path(large.data_dir), start, end)
        if not start:
            shutil.copytree(large.data_dir, small.data_dir)

    print(f"In ms, with {objects:,} objects and with {10 * objects:,}, measured in turns")
    for name, ask, kind in (
        ("Copies", queries.copies, [n for n in range(200) if n % 10]),
        ("Copies, boilerplate text", queries.copies, range(0, 200, 10)),
        ("Same topic", queries.same_topic, range(200)),
    ):
        ids = [f"low-{rng.randrange(0, objects, 10_000) + rng.choice(kind)}" for _ in range(200)]
        times = [[timed(each.data_dir, ask, one) for each in (small, large)] for one in ids]
        for figure, percentile, clock in (("median", 50, 0), ("processor time, 99%", 99, 1)):
            first, second = np.percentile(times, percentile, axis=0)[:, clock] * 1000
            report(f"{name}, {figure}", first, under=20)
            report("  ten times the objects", second, under=2 * first)

    async with open_intake(large, "cluster") as intake:
        for name, level, count, size in (
            ("an ordinary object", 4, 5000, 500),
            ("a low object in a burst", 2, 1000, 200),
            ("a lone low object", 2, 100, 1),
        ):
            records = [score(f"{name} {n}", level, words(5), words(400)) for n in range(count)]
            started = time.process_time()
            for first in range(0, count, size):
                batch = Batch()
                for each in records[first : first + size]:
                    batch.add(each)
                await intake.write(batch)
            report(f"Processor time to store {name}", (time.process_time() - started) / count * 1e3)


def report(
    name: str, figure: float | None, under: float | None = None, at_least: float | None = None
) -> None:
    assert figure is not None
    verdict = ""
    if under:
        verdict = f"target: under {under:.1f} ({'met' if figure < under else 'MISSED'})"
    if at_least:
        verdict = f"target: {at_least} or more ({'met' if figure >= at_least else 'MISSED'})"
    print(f"{name:52}{figure:8.4f}  {verdict}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("copies").add_argument("genres", type=Path)
    commands.add_parser("look-ups").add_argument("--objects", type=int, default=300_000)
    given = parser.parse_args()
    if given.command == "copies":
        measure_copies(given.genres)
    else:
        with tempfile.TemporaryDirectory() as temporary:
            asyncio.run(measure_look_ups(Path(temporary), given.objects))
