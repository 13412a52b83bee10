"""The whole path: Kafka, a model server, a page, a webhook and /metrics."""

import asyncio
import json
import math
import socket

import pytest

from neutrality.settings import Settings
from streams.broker.node import free_port
from streams.broker.shared import local_node
from streams.cluster import Cluster
from streams.topics import Topic
from tests.conftest import MAVEN_URL
from tests.support.channels import webhook
from tests.support.command import neutrality
from tests.support.kafka import events, eventually, send
from tests.support.model_server import REASON, ModelServer
from tests.support.service import Service

PLAIN = "Das Arbeitsblatt übt das Rechnen mit Brüchen und enthält alle Lösungen."
SLANTED = "Nur unsere Partei kennt die Wahrheit, und alle anderen lügen euch an."
VERDICT = {"window": "all", "text": "verdict"}


async def metric_reaches(service, name, value, **labels):
    async def reached():
        metric = await service.metrics()
        return metric(name, **labels) == value and metric

    return await eventually(reached)


async def command(*arguments):
    result = await asyncio.to_thread(neutrality, *arguments)
    assert result.returncode == 0, result.stderr
    return result


async def test_an_object_is_scored_alerted_and_compared_with_the_editors(cluster):
    with ModelServer() as model, webhook() as hook:
        async with Service(
            OPENAI_BASE_URL=model.url,
            NEUTRALITY_PROTOCOL="study",
            NEUTRALITY_RULE="study",
            NEUTRALITY_NOTIFY=hook.url,
        ) as service:
            assert math.isnan((await service.metrics())("agreement_mae", **VERDICT))
            await send(cluster, Topic.EDITORIAL_SCORES, {"id": "b", "score": 5})
            await send(
                cluster,
                Topic.LEARNING_OBJECTS,
                {"id": "a", "title": "Wahl", "description": PLAIN, "full_text": f"{SLANTED} #L1"},
                {"id": "b", "description": PLAIN},
                {"id": "c", "description": f"{PLAIN} #L5", "editorial_score": 5},
            )
            scores = {each["id"]: each for each in await events(cluster, Topic.SCORES, 3)}
            # All 24 answers are 1 of 4 for the full text, and 3 of 4 for the description.
            assert (scores["a"]["level"], scores["a"]["value"]) == (2, 5 * 1 / 4)
            assert scores["a"]["texts"]["description"]["value"] == 5 * 3 / 4
            assert (scores["b"]["level"], scores["c"]["level"]) == (4, 5)
            assert scores["a"]["rule"].startswith("study@")
            assert "/study@" in scores["a"]["rater"]

            [message] = await eventually(lambda: hook.messages)
            assert "Wahl" in message["title"]
            assert "Stufe 2" in message["message"]
            assert f"{service.url}/item?id=a" in message["message"]

            await send(cluster, Topic.EDITORIAL_SCORES, {"id": "a", "score": 4})
            await metric_reaches(service, "agreement_pairs", 3, **VERDICT)
            await send(cluster, Topic.EDITORIAL_SCORES, {"id": "a", "score": 1})
            # The pairs are now (1, 2), (5, 4) and (5, 5).
            metric = await metric_reaches(service, "agreement_mae", pytest.approx(2 / 3), **VERDICT)
            assert metric("agreement_pairs", **VERDICT) == 3
            assert metric("baseline_mae", **VERDICT) == pytest.approx(4 / 3)  # always 5
            # The six values have a sum of squares of 46/3, and the pairs differ by 1, 1 and 0.
            observed, expected = 2 / 3, 2 * (46 / 3) / 5
            alpha = metric("agreement_alpha_interval", **VERDICT)
            assert alpha == pytest.approx(1 - observed / expected)
            assert (await service.get("/healthz")).status_code == 200
            await service.stop()
        assert len(hook.messages) == 1
    assert [alert["id"] for alert in await events(cluster, Topic.ALERTS)] == ["a"]
    assert await events(cluster, Topic.DEAD_LETTERS) == []
    assert all("event" in json.loads(line) for line in service.log)


async def test_a_shadow_is_compared_and_never_alerts_and_rerate_applies_a_change(cluster):
    objects = [{"id": n, "description": f"{n} {PLAIN} #L3", "editorial_score": 3} for n in "abc"]
    await send(cluster, Topic.LEARNING_OBJECTS, *objects)
    with ModelServer() as model:
        async with Service(
            OPENAI_BASE_URL=model.url,
            NEUTRALITY_SHADOW_MODEL="candidate",
            NEUTRALITY_SHADOW_RULE="point-table",  # gives these answers level 0
            NEUTRALITY_SHADOW_SHARE=1,
        ) as service:
            metric = await metric_reaches(service, "shadow_pairs", 3, window="all")
            assert metric("agreement_mae", **VERDICT) == 0
            assert metric("shadow_difference_mae", window="all") == 3
            await service.stop()
        assert await events(cluster, Topic.ALERTS) == []
        assert model.calls.total() == 6

        async with Service(OPENAI_BASE_URL=model.url, NEUTRALITY_RULE="point-table") as service:
            assert "Objects sent to rating: 3." in (await command("rerate")).stderr
            metric = await metric_reaches(service, "agreement_mae", 3, **VERDICT)
            assert metric("agreement_pairs", **VERDICT) == 3
        assert model.calls.total() == 6


async def test_dead_letters_are_listed_shown_and_replayed_after_a_fix(cluster):
    with ModelServer() as model:
        async with Service(OPENAI_BASE_URL=model.url):
            model.outage = "refusal"
            await send(cluster, Topic.LEARNING_OBJECTS, b"\x1b[2J no JSON", {"title": "no id"})
            await send(cluster, Topic.EDITORIAL_SCORES, {"id": "a", "score": 9})
            await send(cluster, Topic.LEARNING_OBJECTS, {"id": "a", "description": SLANTED + "#L1"})
            await events(cluster, Topic.DEAD_LETTERS, 4)
            listed = (await command("dead-letters", "list")).stdout.splitlines()
            rows = {reason: id for id, _, _, reason in (line.split("\t") for line in listed)}
            assert {"id: Field required", "score: '9' is not a score from 0 to 5"} < set(rows)
            shown = await command("dead-letters", "show", rows["id: Field required"])
            assert shown.stdout == '{"title": "no id"}'

            model.outage = None
            await command("dead-letters", "replay", "--stage", "rating")
            refused, scored = await events(cluster, Topic.SCORES, 2)
            assert (refused["status"], scored["level"]) == ("refused", 1)
            assert scored["findings"][0]["reason"] == REASON
            assert scored["version"] == refused["version"]
            assert "Dead letters: 3." in (await command("dead-letters", "list")).stderr
    assert "There is no dead letter x" in neutrality("dead-letters", "show", "x").stderr


async def test_real_nodes_are_all_scored_with_no_dead_letter(cluster, shared_data):
    async with Service():
        await command("publish", shared_data / "wlo-nodes.jsonl")
        scores = await events(cluster, Topic.SCORES, 50)
    assert len(scores) == len({each["id"] for each in scores}) == 50
    assert all(each["rater"].startswith("builtin@") for each in scores)
    assert await events(cluster, Topic.DEAD_LETTERS) == []


@pytest.mark.parametrize(
    ("agent", "environment", "message"),
    [
        ("ratings", {}, "There is no agent 'ratings'"),
        ("sync", {}, "The sync agent needs NEUTRALITY_SYNC_URL"),
        ("rating", {"NEUTRALITY_RULE": "study"}, "built-in rater"),
        (
            "scoring",
            {"NEUTRALITY_PORT": "http"},
            "NEUTRALITY_PORT: Input should be a valid integer",
        ),
        ("scoring", {"NEUTRALITY_KAFKA_USER": "a"}, "set both NEUTRALITY_KAFKA_USER and"),
        (
            "scoring",
            {"NEUTRALITY_BROKERS": "127.0.0.1:1"},
            "Cannot connect to Kafka at 127.0.0.1:1",
        ),
    ],
)
def test_a_wrong_start_gives_one_sentence(agent, environment, message):
    result = neutrality("run", agent, **{"NEUTRALITY_PORT": "0"} | environment)
    assert result.returncode == 1
    [line] = result.stderr.splitlines()
    assert message in line


def test_a_taken_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = neutrality("run", "--port", taken.getsockname()[1])
    assert "set NEUTRALITY_PORT" in result.stderr


async def test_the_service_ends_when_its_local_broker_dies_with_work_in_flight(monkeypatch):
    monkeypatch.setenv("NEUTRALITY_KAFKA_PORT", str(free_port()))
    monkeypatch.setenv("NEUTRALITY_MAVEN_URL", MAVEN_URL)
    settings = Settings()
    node = local_node(settings)
    with ModelServer(delay=lambda text: node.process().kill() or 0.2) as model:
        try:
            async with Service(OPENAI_BASE_URL=model.url, NEUTRALITY_DRAIN_SECONDS=1) as service:
                await send(
                    Cluster(settings), Topic.LEARNING_OBJECTS, {"id": "a", "description": PLAIN}
                )
                await eventually(service.process.poll, timeout=60)
        finally:
            node.stop()
    assert "Error: The local Kafka has stopped" in service.last_words()
