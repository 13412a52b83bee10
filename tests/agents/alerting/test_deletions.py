"""An alert is held back while its object is deleted. Item 9's alert shows that the rest is done."""

import json
from functools import partial

import pytest
from aiokafka.admin import AIOKafkaAdminClient
from prometheus_client import REGISTRY

from agents.alerting import sender
from agents.alerting.routes import Routes
from agents.alerting.settings import AlertingSettings
from streams.publisher import open_publisher
from streams.retry import Retrier
from streams.set_up import set_up_topics
from streams.topics import Topic
from tests.agents.alerting.running import alerting, items, raise_alerts, receives
from tests.support.kafka import events, eventually


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(sender, "Retrier", partial(Retrier, first_pause=0.05, longest_pause=0.05))


async def publish_verdict(cluster, number, **fields):
    value = json.dumps({"id": f"item-{number}", "status": "rated"} | fields).encode()
    async with open_publisher(cluster) as publisher:
        await publisher.send_bytes(Topic.VERDICTS, f"item-{number}".encode(), value)


async def delete(cluster, number):
    async with open_publisher(cluster) as publisher:
        await publisher.send_bytes(Topic.VERDICTS, f"item-{number}".encode(), None)


def metric(name, **labels):
    return REGISTRY.get_sample_value(f"neutrality_{name}", labels)


def route_of(hook):
    [route] = Routes(AlertingSettings(notify=hook.url)).channels
    return route


async def test_a_deletion_during_an_outage_holds_the_alert_on_every_route(cluster, hook, other):
    hook.status = other.status = 503
    async with alerting(cluster, notify=f"{hook.url} {other.url}"):
        await raise_alerts(cluster, 1)
        await eventually(lambda: hook.attempts > 1 and other.attempts > 1)
        await delete(cluster, 1)
        for route in map(route_of, (hook, other)):
            await eventually(lambda: metric("route_failures", route=route) == 0)  # noqa: B023
            assert metric("alerts_waiting", route=route) == 0
        hook.status = other.status = 200
        await raise_alerts(cluster, 9)
        await receives(hook, 9)
        await receives(other, 9)


async def test_a_deletion_that_comes_first_or_while_stopped_holds_the_alert(cluster, hook):
    await raise_alerts(cluster, 1, 2)
    await delete(cluster, 1)
    records = metric("records_total", stage="alerting") or 0
    async with alerting(cluster, notify=hook.url):
        await receives(hook, 2)
        await delete(cluster, 3)
        await raise_alerts(cluster, 3, 9)
        await receives(hook, 2, 9)
        await eventually(lambda: metric("records_total", stage="alerting") >= records + 4)
        assert metric("records_total", stage="alerting") == records + 4  # no verdict counts


async def test_a_held_alert_is_not_unrouted(cluster):
    async with alerting(cluster):
        await raise_alerts(cluster, 1, 2)
        await eventually(lambda: metric("alerts_unrouted") == 2)
        await delete(cluster, 1)
        await eventually(lambda: metric("alerts_unrouted") == 1)
        await publish_verdict(cluster, 1, alert="open")
        await eventually(lambda: metric("alerts_unrouted") == 2)


async def test_only_an_open_alert_in_a_later_verdict_releases_it(cluster, hook):
    await raise_alerts(cluster, 1, 2, 3)
    for number in (1, 2, 3):
        await delete(cluster, number)
    async with alerting(cluster, notify=hook.url):
        await publish_verdict(cluster, 1, alert="closed")
        await publish_verdict(cluster, 3, alert=None)
        await publish_verdict(cluster, 2, alert="open")
        await receives(hook, 2)
    await publish_verdict(cluster, 3, alert="open")
    async with alerting(cluster, notify=hook.url):
        await receives(hook, 2, 3)
    assert "Titel 2" in hook.messages[0]["message"]


async def test_a_released_alert_goes_only_where_it_has_not_been(cluster, hook, other):
    other.status = 503
    async with alerting(cluster, notify=f"{hook.url} {other.url}"):
        await raise_alerts(cluster, 1)
        await receives(hook, 1)
        await delete(cluster, 1)
        await eventually(lambda: metric("alerts_waiting", route=route_of(other)) == 0)
        other.status = 200
        await publish_verdict(cluster, 1, alert="open")
        await raise_alerts(cluster, 9)
        await eventually(lambda: sorted(items(other)) == [1, 9])
        await receives(hook, 1, 9)


async def test_a_deletion_and_a_return_during_a_send_repeat_nothing(cluster, hook):
    hook.answering.clear()
    waiting = partial(metric, "alerts_waiting", route=route_of(hook))
    async with alerting(cluster, notify=hook.url):
        await raise_alerts(cluster, 1)
        await eventually(lambda: hook.attempts)
        await delete(cluster, 1)
        await eventually(lambda: waiting() == 0)
        await publish_verdict(cluster, 1, alert="open")
        await eventually(lambda: waiting() == 1)
        hook.answering.set()
        await raise_alerts(cluster, 9)
        await receives(hook, 1, 9)


async def test_a_hold_outlasts_the_compaction_of_its_tombstone(cluster, hook):
    await raise_alerts(cluster, 1, 2)
    async with alerting(cluster):
        await delete(cluster, 1)
        await delete(cluster, 2)
        await eventually(lambda: logged_alerts(cluster, {"alert-1", "alert-2"}))
    # Empty, and then with each object's last verdict, the topic is as compaction leaves it.
    async with cluster.connect(AIOKafkaAdminClient) as admin:
        await admin.delete_topics([cluster.topic_name(Topic.VERDICTS)])
        await eventually(lambda: is_gone(admin, cluster.topic_name(Topic.VERDICTS)))
    await set_up_topics(cluster)
    await publish_verdict(cluster, 1, alert=None)
    await publish_verdict(cluster, 2, alert="open")
    async with alerting(cluster, notify=hook.url):
        await receives(hook, 2)


async def logged_alerts(cluster, expected):
    logged = await events(cluster, Topic.DELIVERIES)
    return {alert_id for each in logged for alert_id in each["alert_ids"]} == expected


async def is_gone(admin, topic):
    return topic not in await admin.list_topics()


async def test_an_editor_s_score_holds_nothing_back(cluster, hook):
    await raise_alerts(cluster, 1)
    await publish_verdict(cluster, 1, alert="closed", editorial_score=5)
    async with alerting(cluster, notify=hook.url):
        await receives(hook, 1)
