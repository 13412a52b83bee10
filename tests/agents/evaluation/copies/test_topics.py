"""Suggestions, and the work in the background that they need."""

import asyncio
from contextlib import asynccontextmanager
from functools import partial

from agents.evaluation.copies import queries
from agents.evaluation.copies.background import keep_indexed
from neutrality.settings import Settings
from streams.cluster import Cluster
from streams.topics import Topic
from tests.agents.evaluation.test_agent import alerted_until, delete_store
from tests.support.copies import embeddings_server, words
from tests.support.evaluation import editorial, evaluating, metric, open_evaluation
from tests.support.evaluation import score as titled_score
from tests.support.kafka import eventually, send

score = partial(titled_score, title="Arbeitsblatt")


def suggested(evaluation, id):
    return [each.item.id for each in evaluation.ask(queries.same_topic, id)]


async def test_only_decided_items_on_the_topic_are_suggested_and_no_copy(evaluation):
    own = "Nur die Kernkraft rettet das Klima, wer gegen Reaktoren ist, will den Blackout."
    related = "In einem Reaktor wird Uran gespalten. Ob Kernkraft dem Klima hilft, ist strittig."
    await evaluation.take(
        score("open", 1, text=own),
        score("undecided", 4, text=related),
        score("decided", 4, text=related),
        score("copy", 4, text=own + " Ja."),
        score("other", 4, text="Zwei Brüche mit gleichem Nenner addiert man über ihre Zähler."),
        *(editorial(id, 5) for id in ("decided", "copy", "other")),
    )
    assert suggested(evaluation, "open") == ["decided"]
    assert evaluation.queue() == ["open"]
    await evaluation.take(score("decided", 4, 2, related + " Neu."))
    assert suggested(evaluation, "open") == []


@asynccontextmanager
async def embedding(server, model):
    settings = Settings(embeddings_url=server.url, embeddings_model=model)
    async with open_evaluation(settings) as evaluation, asyncio.TaskGroup() as tasks:
        task = tasks.create_task(keep_indexed(evaluation.store, settings))
        yield evaluation
        task.cancel()


async def test_embeddings_arrive_after_an_outage_and_a_refused_text_stops_no_other(isolated):
    texts = {"near": "20°", "nearer": "10°", "far": "90°", "bad": "#bad"}
    decided = [event for id in texts for event in (score(id, 4, text=texts[id]), editorial(id, 4))]
    with embeddings_server() as server:
        server.outage, errors = 401, metric("embedding_errors_total") or 0
        async with embedding(server, "one") as evaluation:
            assert await evaluation.take(score("open", 1, text="0°"), *decided) == ["open"]
            await eventually(lambda: (metric("embedding_errors_total") or 0) > errors)
            server.outage = None
            await eventually(lambda: suggested(evaluation, "open") == ["nearer", "near"])
        server.outage = 503
        async with embedding(server, "another") as evaluation:
            assert suggested(evaluation, "open") == []


async def test_copies_alert_once_through_kafka_while_embeddings_are_down(cluster, monkeypatch):
    copies = [score(f"copy-{n}", 1, text=words(0, 60 - n), title="Eins") for n in range(5)]
    with embeddings_server() as server:
        server.outage = 503
        monkeypatch.setenv("NEUTRALITY_EMBEDDINGS_URL", server.url)
        monkeypatch.setenv("NEUTRALITY_EMBEDDINGS_MODEL", "a")
        monkeypatch.setenv("OPENAI_API_KEY", "not-for-embeddings")
        async with evaluating(Cluster(Settings())):
            await send(cluster, Topic.SCORES, copies[3])
            assert await alerted_until(cluster, "marker-1") == ["copy-3"]
            await send(cluster, Topic.SCORES, *copies)
            assert await alerted_until(cluster, "marker-2") == ["copy-3"]
            await eventually(lambda: server.keys == {"Bearer none"})
        delete_store(cluster)
        async with evaluating(Cluster(Settings())):
            assert await alerted_until(cluster, "marker-3") == ["copy-3"]
