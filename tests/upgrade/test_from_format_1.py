"""Runs release 0.1 from the git history, and then this code on its data folder and topics."""

import asyncio
import re
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from agents.evaluation.store.connection import store_path
from neutrality.settings import Settings
from streams.cluster import Cluster
from streams.topics import Topic
from tests.support.channels import webhook
from tests.support.copies import words
from tests.support.kafka import events, eventually, send, trim
from tests.support.model_server import ModelServer
from tests.support.service import Service
from tests.support.web import words as visible

RELEASED = "c09ac08"
KEPT_METRICS = r"^neutrality_(agreement|audit|editors|confusion|alerts_raised|levels|end_to_end).*"
# That release had no low share, and narrower intervals for the audit and for shares with few cases.
CHANGED_METRICS = r'low_share|metric="(alert|missed)_|audit_bounds.*metric="(mae|alpha_interval)"'


@pytest.fixture
def released(tmp_path):
    git = ["git", "-C", Path(__file__).parent.parent.parent, "archive", RELEASED]
    archive = subprocess.run(git, capture_output=True)
    if archive.returncode:
        pytest.skip("needs the git history")
    (folder := tmp_path / "released").mkdir()
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return folder


def item(id, level, start, end=None, **fields):
    text = f"{words(start, end or start + 60)} #L{level}"
    return {"id": id, "title": f"Blatt {start}", "full_text": text, **fields}


OBJECTS = [
    item("open", 1, 0, disciplines=["Politik"], modified_at="2026-01-01T10:00:00Z"),
    item("group", 2, 100),
    item("decided", 1, 200),
    item("audited", 4, 300),
    item("missed", 4, 400),
    item("brings-a-score", 5, 500, editorial_score=4),
    item("gone", 1, 600),
    item("mended", 1, 700),
    {"id": "refused", "description": f"{words(800, 860)} #bad:refusal"},
]
LATER = [
    item("group-copy", 2, 100),
    item("group-near", 2, 100, 155),
    item("settled", 1, 200),
    item("mended", 4, 900),
    {"id": "gone", "deleted": True},
]
SCORES = [
    {"id": "decided", "score": 2, "editor": "x"},
    {"id": "decided", "score": 1, "editor": "y"},
    {"id": "audited", "score": 5, "origin": "audit"},
    {"id": "missed", "score": 1, "origin": "audit"},
    {"id": "not-yet-there", "score": 3},
]


async def what_users_see(service):
    """The figures and the lists, or None while the store catches up."""
    metrics = (await service.get("/metrics")).text
    if "neutrality_evaluation_catching_up 0" not in metrics:
        return None
    pages = [(await service.get(path)).text for path in ("/", "/?list=unrated")]
    kept = (match[0] for match in re.finditer(KEPT_METRICS, metrics, re.MULTILINE))
    return (
        sorted(line for line in kept if not re.search(CHANGED_METRICS, line)),
        [re.findall(r'item\?id=([\w-]+).*?</a>\s*(?:<span class="tag">(.*?)<)?', p) for p in pages],
        visible((await service.get("/item?id=decided")).text).partition("Verlauf")[2],
    )


async def shows(service, expected):
    async def same():
        return await what_users_see(service) == expected

    try:
        await eventually(same)
    finally:
        assert await what_users_see(service) == expected


async def kill_at(line, **environment):
    service = Service(module="tests.upgrade.slowly", **environment).start()
    try:
        await eventually(lambda: any(line in each for each in list(service.log)), timeout=90)
    finally:
        service.kill()


@pytest.mark.timeout(600)
async def test_nothing_is_missing_and_no_alert_is_repeated(kafka_env, released):
    cluster = Cluster(Settings())
    store = store_path(cluster.settings.data_dir)
    with ModelServer() as model, webhook() as hook:
        environment = {"OPENAI_BASE_URL": model.url, "NEUTRALITY_NOTIFY": hook.url}
        environment["NEUTRALITY_DIGEST_SECONDS"] = 0
        async with Service(PYTHONPATH=released, **environment) as old:
            await send(cluster, Topic.LEARNING_OBJECTS, *OBJECTS)
            alerts = await events(cluster, Topic.ALERTS, 6)
            await send(cluster, Topic.EDITORIAL_SCORES, *SCORES)
            await send(cluster, Topic.LEARNING_OBJECTS, *LATER)

            async def is_done():
                metric, delivered = await old.metrics(), await events(cluster, Topic.DELIVERIES)
                return (
                    metric("end_to_end_seconds_count") == 13
                    and metric("objects", window="all") == 11
                    and metric("agreement_pairs", window="all", text="verdict") == 4
                    and "+2 Kopien" in (await old.get("/")).text
                    and sum(len(each["alert_ids"]) for each in delivered) == 6
                )

            await eventually(is_done)
            before, messages = await what_users_see(old), len(hook.messages)
            await old.stop()
        assert [[id for id, _ in page[1:]] for page in before[1]] == [
            ["open", "group"],
            ["refused"],
        ]

        for line, left_at in (("migrating the store", 1), ("working out the verdicts", 2)):
            await kill_at(line, **environment)
            with closing(sqlite3.connect(store)) as db:
                assert db.execute("PRAGMA user_version").fetchone() == (left_at,)

        async with Service(**environment) as new:
            await shows(new, before)
            settled = (await new.get("/api/verdict?id=settled")).json()
            assert (settled["editorial_score"], settled["decided_on"]) == (1, "decided")

            async def has_checkpoint():
                return any("offsets" in each for each in await events(cluster, Topic.STATE))

            # From here on, the state log is all that a lost store needs.
            await eventually(has_checkpoint)
            await trim(cluster, Topic.SCORES, Topic.EDITORIAL_SCORES)
            lost = store.stat().st_ino
            store.rename(store.with_name("lost"))
            await eventually(lambda: store.exists() and store.stat().st_ino != lost)
            await shows(new, before)
            assert (await events(cluster, Topic.ALERTS), len(hook.messages)) == (alerts, messages)

            stale = item("open", 4, 1000, modified_at="2025-01-01T10:00:00Z")
            await send(cluster, Topic.LEARNING_OBJECTS, stale, item("not-yet-there", 4, 1100))
            await events(cluster, Topic.SCORES, 2)
            await asyncio.sleep(1)
            assert (await new.get("/api/verdict?id=not-yet-there")).json()["editorial_score"] == 3
            assert (await new.get("/api/verdict?id=open")).json()["alert"] == "open"
