import asyncio
import os
import subprocess
import time
from contextlib import asynccontextmanager

from agents.edu_sharing.agent import run
from agents.edu_sharing.poller import open_poller
from neutrality.settings import Settings
from schemas.incoming import read_object
from streams.progress import consuming
from streams.topics import Topic
from tests.support.command import COMMAND, neutrality
from tests.support.edu_sharing import START
from tests.support.kafka import events

DAY = 86_400_000


@asynccontextmanager
async def polling(repository, cluster, **settings):
    async with open_poller(Settings(sync_url=repository.url, **settings), cluster) as poller:
        yield poller


async def ids(cluster):
    return sorted(event["id"] for event in await events(cluster, Topic.LEARNING_OBJECTS))


async def test_25_000_nodes_survive_changes_errors_and_a_kill(repository, cluster):
    for n in range(25_000):  # 12,000 of them have one timestamp
        repository.put(f"n{n}", START + 1000 * (5000 if 5000 <= n < 17_000 else n))

    def meddle(_):
        number = len(repository.requests)
        if number == 12:
            os.kill(first.pid, 9)
        if number < 30:
            for n in range(number, 25_000, 499):
                repository.put(f"n{n}", START + DAY + number, text=f"Fassung {number}")
            repository.put(f"new{number}", START + DAY + number)
        return (503, {}) if number in (3, 20) else None

    repository.before_reply = meddle
    command = [*COMMAND, "sync", repository.url, "--once"]
    options = {
        "env": os.environ | {"NEUTRALITY_SYNC_PAGE_SIZE": "1000"},
        "stderr": subprocess.DEVNULL,
    }
    first = await asyncio.create_subprocess_exec(*command, **options)
    assert await first.wait() == -9
    second = await asyncio.create_subprocess_exec(*command, **options)
    assert await second.wait() == 0

    sent = await events(cluster, Topic.LEARNING_OBJECTS)
    assert {event["id"]: event["description"] for event in sent} == {
        id: entry["node"]["properties"]["cclom:general_description"][0]
        for id, entry in repository.entries.items()
    }
    assert len(sent) < 25_000 + 29 * 52 + 1000  # the changes, and at most one page again


async def test_it_follows_changes_and_forwards_no_personal_data(repository, cluster):
    repository.put("m", START, score="✰✰✰✰ 4-N neutrale Formulierung")
    repository.put("reference", START + 1, original="m")
    task = asyncio.create_task(run(Settings(sync_url=repository.url, sync_seconds=0.05), cluster))
    assert await events(cluster, Topic.LEARNING_OBJECTS, at_least=1) == [
        {
            "id": "m",
            "title": "Material m",
            "description": "Ein Arbeitsblatt.",
            "editorial_score": 4,
            "modified_at": "2023-11-14T22:13:20.001000Z",
        }
    ]
    assert "sync" in consuming()
    repository.put("m", START + 2, text="Neu.", score="7")
    _, changed = await events(cluster, Topic.LEARNING_OBJECTS, at_least=2)
    assert (read_object(changed).description, read_object(changed).editorial_score) == (
        "Neu.",
        None,
    )
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)


async def test_late_nodes_are_found_by_the_look_back_or_the_rescan(repository, cluster):
    repository.put("first", START)
    async with polling(repository, cluster, sync_rescan_days=1e-9) as poller:
        await poller.rescan_if_due()
        await poller.catch_up()
        await poller.catch_up()
        repository.put("late", START - 60_000)
        repository.put("made-public", START - DAY)
        await poller.catch_up()
        assert await ids(cluster) == ["first", "late"]
        await poller.rescan_if_due()
    assert await ids(cluster) == ["first", "late", "made-public"]


async def test_a_node_dated_in_the_future_hides_no_later_change(repository, cluster):
    now = round(time.time() * 1000)
    repository.put("future", now + 365 * DAY)
    async with polling(repository, cluster) as poller:
        await poller.catch_up()
        repository.put("today", now)
        await poller.catch_up()
    assert await ids(cluster) == ["future", "today"]


async def test_a_quiet_repository_costs_one_request_a_poll(repository, cluster):
    for n in range(50):
        repository.put(f"n{n}", START)
    async with polling(repository, cluster, sync_page_size=10) as poller:
        await poller.catch_up()
        repository.requests.clear()
        await poller.catch_up()
    assert len(repository.requests) == 1


async def test_an_earlier_start_day_adds_the_older_nodes(repository, cluster):
    repository.put("old", START - 30 * DAY)
    repository.put("new", START)
    for day, expected in [("2023-11-14", ["new"]), (None, ["new", "old"])]:
        async with polling(repository, cluster, sync_since=day) as poller:
            await poller.catch_up()
        assert await ids(cluster) == expected


async def test_once_gives_up_on_a_repository_that_stays_down(repository, cluster):
    repository.before_reply = lambda _: (503, {})
    done = neutrality("sync", repository.url, "--once", NEUTRALITY_STALL_SECONDS="1")
    assert done.returncode == 1
    assert done.stderr.endswith(
        "Error: No progress for 1 seconds. The next run goes on from here.\n"
    )
