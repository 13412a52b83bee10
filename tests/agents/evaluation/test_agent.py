import asyncio
import json
import math
import shutil
import sqlite3
import time
from contextlib import closing

import pytest
from aiokafka.admin import AIOKafkaAdminClient

from agents.evaluation import agent, reader, verdict
from agents.evaluation.intake import Intake
from agents.evaluation.review import outbox
from agents.evaluation.store import state_log
from agents.evaluation.store.connection import store_path
from neutrality.settings import Settings
from streams.cluster import Cluster
from streams.follower import follow
from streams.publisher import open_publisher
from streams.set_up import set_up_topics
from streams.topics import Topic
from tests.support.evaluation import deletion, editorial, evaluating, metric, score
from tests.support.kafka import events, eventually, latest, send, trim

ALL = {"window": "all", "text": "verdict"}


async def shows(name, value, **labels):
    await eventually(lambda: metric(name, **labels) == value)


async def alerted_until(cluster, marker):
    """The objects that have alerts, once a low score sent now has got its own."""
    await send(cluster, Topic.SCORES, score(marker, 0))

    async def ids():
        found = [alert["id"] for alert in await events(cluster, Topic.ALERTS)]
        return marker in found and found

    return sorted(each for each in await eventually(ids) if not each.startswith("marker"))


async def send_to_one_partition(cluster, topic, *batches):
    async with open_publisher(cluster) as publisher:
        for batch in batches:
            values = [json.dumps(event).encode() for event in batch]
            await asyncio.gather(*(publisher.send_bytes(topic, b"key", each) for each in values))


def delete_store(cluster):
    for file in cluster.settings.data_dir.glob("store.sqlite*"):
        file.unlink()


async def test_pairs_form_in_either_order_and_a_low_level_raises_one_alert(cluster):
    finding = {"text": "description", "question": 7, "reason": "Wirbt.", "quote": "Wählt uns"}
    low = score("low", 1, findings=[finding], disciplines=["Politik"], url="https://example.org")
    async with evaluating(cluster):
        await shows("agreement_pairs", 0, **ALL)
        assert math.isnan(metric("agreement_mae", **ALL))
        await send(cluster, Topic.EDITORIAL_SCORES, editorial("a", 5))
        await send(cluster, Topic.SCORES, score("a", 4), score("b", 3), score("c", 5), low, low)
        await send(cluster, Topic.EDITORIAL_SCORES, editorial("b", 5), editorial("c", 4))
        await shows("agreement_pairs", 3, **ALL)
        assert metric("agreement_mae", **ALL) == pytest.approx(4 / 3)
        assert metric("baseline_mae", **ALL) == pytest.approx(1 / 3)
        # The six values 5 4 5 3 4 5 have a variance of 2/3, and the pairs a squared error of 2.
        assert metric("agreement_alpha_interval", **ALL) == pytest.approx(1 - 2 / (2 * 2 / 3))
        assert await alerted_until(cluster, "marker") == ["low"]
    alert = (await events(cluster, Topic.ALERTS))[0]
    assert (alert["cause"], alert["level"], alert["title"]) == ("low_level", 1, "Titel low")
    assert (alert["findings"][0]["quote"], alert["disciplines"]) == ("Wählt uns", ["Politik"])
    assert metric("agreement_pairs", **ALL) is None


async def test_no_alert_overtakes_a_backlog_of_editorial_scores(cluster):
    async with evaluating(cluster):
        await shows("evaluation_catching_up", 0)
        others = [editorial(f"other-{n}", 4) for n in range(5000)]
        await send_to_one_partition(cluster, Topic.EDITORIAL_SCORES, others, [editorial("seen", 4)])
        await send(cluster, Topic.SCORES, score("seen", 1), score("unseen", 1))
        assert await alerted_until(cluster, "marker") == ["unseen"]


async def test_a_backlog_raises_no_alert_for_a_version_that_it_supersedes(cluster):
    early = [score("mended", 1), score("gone", 1), score("low", 1)]
    late = [score("mended", 4, 2, "Neu."), deletion("gone", 2)]
    others = [score(f"other-{n}", 4) for n in range(2000)]
    await send_to_one_partition(cluster, Topic.SCORES, early, others, late)
    async with evaluating(cluster):
        await shows("evaluation_catching_up", 0)
        assert await alerted_until(cluster, "marker") == ["low"]


async def test_a_rebuilt_or_restored_store_repeats_and_adds_nothing(cluster, tmp_path):
    def figures():
        names = ("end_to_end_seconds_count", "end_to_end_seconds_sum")
        return metric("agreement_mae", **ALL), *map(metric, names)

    entered = {"entered_at": round(time.time() * 1000)}
    path = store_path(cluster.settings.data_dir)
    await send(cluster, Topic.SCORES, score("mended", 1, **entered), score("gone", 1))
    await send(cluster, Topic.SCORES, *[score(f"ok-{n}", 4) for n in range(3)])
    await send(cluster, Topic.SCORES, score("mended", 4, 2, "Neu.", **entered), deletion("gone", 2))
    async with evaluating(cluster):
        assert await alerted_until(cluster, "marker-1") == []
        with closing(sqlite3.connect(path)) as db:
            db.execute("VACUUM INTO ?", [str(tmp_path / "backup")])
        await send(cluster, Topic.EDITORIAL_SCORES, b"{", editorial("mended", 5))
        await send(cluster, Topic.SCORES, *[score("low", 2, **entered)] * 2)
        assert await alerted_until(cluster, "marker-2") == ["low"]
        await shows("alerts_raised_total", 3, cause="low_level")
        before = figures()
    assert before[:2] == (1, 3)

    for raised, restore in ((3, False), (4, True)):
        delete_store(cluster)
        if restore:
            shutil.copy(tmp_path / "backup", path)
        async with evaluating(cluster):
            await shows("evaluation_catching_up", 0)
            assert metric("alerts_raised_total", cause="low_level") == raised
            assert figures() == before
            assert await alerted_until(cluster, f"marker-{raised}") == ["low"]
    assert len(await events(cluster, Topic.DEAD_LETTERS)) == 1


async def state_is_logged(cluster):
    """Whether the log's checkpoint has reached the ends of the topics."""
    async with follow(cluster, agent.TOPICS) as follower:
        ends = await follower.ends(*agent.TOPICS)
    checkpoint = (await latest(cluster, Topic.STATE)).get(state_log.CHECKPOINT_KEY.decode())
    logged = {(topic, n): end for topic, n, end in checkpoint["offsets"]} if checkpoint else {}
    return logged == {place: end for place, end in ends.items() if end}


@pytest.mark.parametrize("from_backup", [False, True])
async def test_the_state_log_alone_brings_a_store_back(cluster, tmp_path, from_backup):
    def stored():
        with reader.reading(cluster.settings.data_dir) as db:
            verdicts, _ = reader.changed_verdicts(db, 0, 100)
            return {each.id: (each, reader.item(db, each.id)) for each in verdicts}

    path = store_path(cluster.settings.data_dir)
    async with evaluating(cluster):
        await send(cluster, Topic.SCORES, score("low", 1), score("gone", 1, text="Vertraulich"))
        assert await alerted_until(cluster, "marker-1") == ["gone", "low"]
        with closing(sqlite3.connect(path)) as db:
            db.execute("VACUUM INTO ?", [str(tmp_path / "backup")])
        await send(cluster, Topic.SCORES, score("pair", 4), deletion("gone", 2))
        await send(cluster, Topic.EDITORIAL_SCORES, editorial("pair", 5, comment="Gut."))
        await eventually(lambda: state_is_logged(cluster))
        before, logged = stored(), await events(cluster, Topic.STATE)
    assert "Vertraulich" not in json.dumps(await latest(cluster, Topic.STATE))

    await trim(cluster, *agent.TOPICS)
    delete_store(cluster)
    if from_backup:
        shutil.copy(tmp_path / "backup", path)
    async with evaluating(cluster):
        await shows("evaluation_catching_up", 0)
        assert stored() == before
        assert await alerted_until(cluster, "marker-2") == []
        await eventually(lambda: state_is_logged(cluster))
    again = {each.get("id") for each in (await events(cluster, Topic.STATE))[len(logged) :]}
    assert from_backup or again == {"marker-2", None}  # a rebuild does not write the log again


async def test_a_state_log_that_was_lost_is_written_anew(cluster):
    async with evaluating(cluster):
        await send(cluster, Topic.SCORES, *(score(id, 4) for id in "abc"))
        await eventually(lambda: state_is_logged(cluster))
    async with cluster.connect(AIOKafkaAdminClient) as admin:
        await admin.delete_topics([name := cluster.topic_name(Topic.STATE)])

        async def is_gone():
            return name not in await admin.list_topics()

        await eventually(is_gone)
    await set_up_topics(cluster)
    async with evaluating(cluster):
        await eventually(lambda: state_is_logged(cluster))
    assert set(await latest(cluster, Topic.STATE)) > set("abc")


async def test_each_change_of_a_verdict_is_published_and_a_deletion_is_a_tombstone(cluster):
    async def published(**expected):
        async def same():
            found = await latest(cluster, Topic.VERDICTS)
            return {
                id: v and (v["editorial_score"], v["alert"]) for id, v in found.items()
            } == expected

        await eventually(same)

    async with evaluating(cluster):
        await send(cluster, Topic.SCORES, score("a", 1), score("b", 4))
        await published(a=(None, "open"), b=(None, None))
        await send(cluster, Topic.EDITORIAL_SCORES, editorial("a", 0, comment="Hetze."))
        await send(cluster, Topic.SCORES, deletion("b", 2))
        await published(a=(0, "closed"), b=None)
    found = (await latest(cluster, Topic.VERDICTS))["a"]
    assert (found["status"], found["level"], found["complete"]) == ("scored", 1, True)
    assert (found["comment"], found["decided_on"], found["queue"]) == ("Hetze.", "a", None)


async def test_a_failed_rating_is_sent_to_rating_again_once(cluster, monkeypatch):
    monkeypatch.setattr(verdict, "RETRY_PAUSES_SECONDS", (0, 0))
    failed = score("a", None, status="failed", stamp=[5, 1, 7, 0, 0])
    async with evaluating(cluster):
        for retry in range(3):
            await send(cluster, Topic.SCORES, failed | {"retry": retry})
            await events(cluster, Topic.ENRICHED, min(retry + 1, 2))
        await eventually(lambda: state_is_logged(cluster))
    sent = await events(cluster, Topic.ENRICHED)
    assert sorted(each["retry"] for each in sent) == [1, 2]
    assert (sent[0]["description"], sent[0]["stamp"]) == ("Ein Text.", failed["stamp"])


async def test_a_store_that_is_deleted_under_the_running_agent_comes_back(cluster):
    async with evaluating(cluster):
        await send(cluster, Topic.SCORES, score("a", 4))
        await shows("levels", 1, window="all", level="4")
        delete_store(cluster)
        await eventually(store_path(cluster.settings.data_dir).exists)
        await send(cluster, Topic.EDITORIAL_SCORES, editorial("a", 5))
        await shows("agreement_pairs", 1, **ALL)


@pytest.mark.parametrize("published", [False, True])
async def test_a_crash_while_raising_an_alert_neither_loses_nor_repeats_it(
    cluster, monkeypatch, published
):
    write = Intake.write

    def crash(*_):
        raise ZeroDivisionError

    async def crash_on_alerts(self, batch, **options):
        has_alerts = any(each.alerts for each in batch.news.values())
        return crash() if has_alerts else await write(self, batch, **options)

    await send(cluster, Topic.SCORES, score("low", 1))
    with monkeypatch.context() as patch, pytest.RaisesGroup(ZeroDivisionError):
        patch.setattr(
            *((Intake, "write", crash_on_alerts) if published else (outbox, "alerts", crash))
        )
        async with evaluating(cluster):
            await asyncio.sleep(60)
    assert len(await events(cluster, Topic.ALERTS)) == published
    async with evaluating(cluster):
        assert await alerted_until(cluster, "marker") == ["low"]


async def test_bad_records_become_dead_letters_and_the_stream_goes_on(cluster):
    async with evaluating(cluster):
        bad = [b"\xff", b"[]", {"score": 4}, {"id": "a", "score": 7}]
        bad.append(editorial("a", 4, origin="object", object_stamp=[1, -1, 0, 0, -(10**15)]))
        await send(cluster, Topic.EDITORIAL_SCORES, *bad, editorial("a", 4))
        await send(cluster, Topic.SCORES, score("a", 1, stamp=[10**30, 0, 0, 0, 0]), score("a", 4))
        await shows("agreement_pairs", 1, **ALL)
        letters = await events(cluster, Topic.DEAD_LETTERS, at_least=6)
    reasons = " | ".join(letter["reason"] for letter in letters)
    assert len(letters) == 6
    for cause in ("not UTF-8 JSON", "id: Field required", "not a score from 0 to 5", "range"):
        assert cause in reasons


async def test_a_pair_leaves_its_window_with_no_event(cluster, monkeypatch):
    monkeypatch.setenv("NEUTRALITY_WINDOWS", "1h")
    async with evaluating(Cluster(Settings())):
        await send(cluster, Topic.SCORES, score("a", 4))
        await shows("levels", 1, window="1h", level="4")
        soon_old = round(time.time() - 3600 + 4) * 1000
        await send(cluster, Topic.EDITORIAL_SCORES, editorial("a", 5, soon_old))
        await shows("agreement_pairs", 1, window="1h", text="verdict")
        await shows("agreement_pairs", 0, window="1h", text="verdict")
        assert metric("agreement_pairs", **ALL) == 1


async def test_a_store_that_is_deleted_while_scores_arrive_comes_back(cluster):
    async with evaluating(cluster):
        for n in range(4):
            await asyncio.sleep(0.5)  # the metrics are fresh, and wait for news
            delete_store(cluster)
            await send(cluster, Topic.SCORES, score(str(n), 4))
            await shows("objects", n + 1, window="all", status="scored")
