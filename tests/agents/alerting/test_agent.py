import asyncio
import re
from functools import partial

from prometheus_client import REGISTRY, generate_latest

from agents.alerting import sender
from neutrality.logs import configure_logs
from streams.retry import Retrier
from streams.topics import Topic
from tests.agents.alerting.running import alerting, raise_alerts, receives
from tests.support.channels import mailbox
from tests.support.kafka import events, eventually, send


async def test_each_alert_is_delivered_once_across_repeats_and_restarts(cluster, hook, tmp_path):
    async with alerting(cluster, notify=hook.url):
        await raise_alerts(cluster, 1, 1, 2)
        await receives(hook, 1, 2)
    await raise_alerts(cluster, 2, 3)
    async with alerting(cluster, notify=hook.url, data_dir=tmp_path / "new disk"):
        await receives(hook, 1, 2, 3)


async def test_alerts_go_by_discipline_or_else_to_the_default(cluster, hook, other):
    async with alerting(cluster, notify=hook.url, routes=f"Politik|Geschichte={other.url}"):
        await raise_alerts(cluster, 1, disciplines=["POLITIK", "geschichte", "Kunst"])
        await raise_alerts(cluster, 2, disciplines=["Kunst"])
        await receives(other, 1)
        await receives(hook, 2)


async def test_a_channel_that_hangs_and_fails_holds_up_no_other(cluster, hook, other):
    other.status = 503
    other.answering.clear()
    async with alerting(cluster, notify=f"{other.url},{hook.url}"):
        await raise_alerts(cluster, 1, 2)
        await receives(hook, 1, 2)
        other.answering.set()
        await eventually(lambda: other.attempts > 1)
        other.status = 200
        await receives(other, 1, 2)


async def test_a_stop_waits_for_the_message_under_way(cluster, hook):
    hook.answering.clear()
    async with alerting(cluster, notify=hook.url):
        await raise_alerts(cluster, 1)
        await eventually(lambda: hook.attempts)
        asyncio.get_running_loop().call_later(0.3, hook.answering.set)
    assert [each["alert_ids"] for each in await events(cluster, Topic.DELIVERIES)] == [["alert-1"]]


async def test_a_new_password_loses_nothing_and_shows_nowhere(cluster, hook, other, capsys):
    configure_logs("debug")
    other.status = 401
    url = f"json://me:{{}}@{other.address}/geheim-path"
    async with alerting(cluster, notify=f"{hook.url} {url.format('geheim-1')}"):
        await raise_alerts(cluster, 1)
        await receives(hook, 1)
        await eventually(lambda: other.attempts > 1)
    other.status = 200
    async with alerting(cluster, notify=f"{url.format('geheim-2')} {hook.url}"):
        await raise_alerts(cluster, 2)
        await receives(other, 1, 2)
        await receives(hook, 1, 2)
    logs = capsys.readouterr().err
    assert "is unreachable" in logs
    assert "geheim" not in f"{logs}{generate_latest()}{await events(cluster, Topic.DELIVERIES)}"


async def test_without_a_route_alerts_wait_for_the_first_one(cluster, hook):
    async with alerting(cluster):
        await raise_alerts(cluster, 1, 2, 2, 3)
        await eventually(lambda: REGISTRY.get_sample_value("neutrality_alerts_unrouted") == 3)
    async with alerting(cluster, notify=hook.url):
        await receives(hook, 1, 2, 3)
    assert len(hook.messages) == 1


async def test_500_alerts_and_a_restart_make_at_most_5_messages_with_all(cluster, hook):
    with mailbox() as box:
        running = partial(alerting, cluster, digest_seconds=2, notify=f"{hook.url} {box.url}")
        for half in (range(250), range(250, 500)):
            async with running():
                await raise_alerts(cluster, *half)
                await eventually(lambda: hook.messages and box.messages)
                if half.start:
                    await receives(hook, *range(500))
                    await eventually(lambda: "item-499" in box.messages[-1].get_content())
    mailed = re.findall(r"id=item-(\d+)", "".join(mail.get_content() for mail in box.messages))
    assert list(map(int, mailed)) == list(range(500))
    assert max(len(hook.messages), len(box.messages)) <= 5


async def test_a_bad_record_becomes_one_dead_letter(cluster, hook):
    await send(cluster, Topic.ALERTS, b"not JSON")
    for number in (1, 2):
        async with alerting(cluster, notify=hook.url):
            await raise_alerts(cluster, number)
            await receives(hook, *range(1, number + 1))
    (letter,) = await events(cluster, Topic.DEAD_LETTERS)
    assert (letter["stage"], letter["offset"]) == ("alerting", 0)


async def test_an_alert_whose_words_a_filter_refuses_goes_as_a_link(cluster, hook, monkeypatch):
    monkeypatch.setattr(sender, "Retrier", partial(Retrier, first_pause=0, longest_pause=0))
    hook.banned_word = "Titel"
    async with alerting(cluster, notify=hook.url):
        await raise_alerts(cluster, 1)
        await receives(hook, 1)
    assert hook.messages[0]["message"] == "Prüfen: http://review.test/item?id=item-1"
