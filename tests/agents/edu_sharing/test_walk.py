import random

import pytest

from agents.edu_sharing.search import open_search
from agents.edu_sharing.settings import SyncSettings
from agents.edu_sharing.walk import walk
from schemas.errors import UserError
from tests.support.edu_sharing import START

EMPTY = 200, {"nodes": [], "pagination": {"total": 100, "from": 0, "count": 0}}


async def walked(repository, size=20, **settings):
    """Each id's last listed time, and how many nodes were reported as unreachable."""
    found, unreachable = {}, 0
    settings = SyncSettings(sync_url=repository.url, sync_page_size=size, **settings)
    async with open_search(settings) as search:
        async for step in walk(search, 0):
            found |= {node.id: node.modified for node in step.nodes}
            unreachable += step.unreachable
    return found, unreachable


def fill(repository, count, modified=lambda n: START + n, created=lambda n: START):
    for n in range(count):
        repository.put(f"n{n}", modified(n), created(n))


def times(repository):
    return {id: entry["modified"] for id, entry in repository.entries.items()}


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr("agents.edu_sharing.search._PAUSES_WHILE_EMPTY", (0, 0, 0))


@pytest.fixture
def limit_of_100(monkeypatch):
    monkeypatch.setattr("agents.edu_sharing.search.MAX_RESULTS", 100)
    monkeypatch.setattr("agents.edu_sharing.walk.MAX_RESULTS", 100)


@pytest.mark.parametrize("tied", [19, 20, 21, 99, 100, 101, 199])
async def test_nodes_with_the_same_times_are_read_from_both_ends(repository, limit_of_100, tied):
    fill(repository, tied + 30, lambda n: START + max(0, n - tied + 1))
    assert await walked(repository) == (times(repository), 0)


async def test_a_migration_of_any_size_is_read_by_creation_time(repository, limit_of_100):
    fill(repository, 700, lambda n: START + n // 650, lambda n: START - n // 7)
    assert await walked(repository) == (times(repository), 0)


async def test_what_the_search_cannot_list_is_counted_and_the_rest_is_read(
    repository, limit_of_100
):
    fill(repository, 260, lambda n: START + n // 250)
    found, unreachable = await walked(repository)
    assert (len(found), unreachable) == (210, 50)
    assert "n259" in found


@pytest.mark.parametrize("seed", range(4))
async def test_nodes_that_move_or_go_during_the_walk_hide_no_others(repository, seed):
    fill(repository, 300, lambda n: START + n // 150)
    chance = random.Random(seed)

    def change(_):
        if len(repository.requests) < 14:
            for id in chance.sample(sorted(repository.entries), chance.choice([0, 1, 30])):
                repository.put(id, START + 1000 + len(repository.requests))
            del repository.entries[chance.choice(sorted(repository.entries))]

    repository.before_reply = change
    found, _ = await walked(repository)
    assert times(repository).items() <= found.items()


@pytest.mark.parametrize("modified", [lambda n: START + n, lambda n: START])
async def test_pages_that_permissions_leave_short_or_empty_are_passed(repository, modified):
    fill(repository, 100, modified)
    repository.hidden = {f"n{n}" for n in [3, 19, *range(30, 55), 99]}
    found, _ = await walked(repository)
    assert found.keys() == repository.entries.keys() - repository.hidden


async def test_a_node_that_is_newer_than_its_index_entry_does_not_carry_the_cursor(repository):
    fill(repository, 60)
    repository.put("n19", START + 9999, indexed=START + 19)
    found, _ = await walked(repository)
    assert len(found) == 60


@pytest.mark.parametrize(
    "reply", [EMPTY, (500, {}), (429, {}), (404, {}), (200, b"<html>Wartung</html>")]
)
async def test_bad_replies_are_waited_out(repository, reply):
    fill(repository, 60)
    repository.before_reply = lambda _: reply if len(repository.requests) in (2, 3) else None
    assert await walked(repository) == (times(repository), 0)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((401, {}), "401: check the user and password"),
        ((400, {}), "400: check NEUTRALITY_SYNC_METADATA_SET"),
        ((404, {}), "404: check the address"),
        ((200, b"<html>"), "sends no search result"),
        ((200, EMPTY[1] | {"ignored": ["virtual:time_after_modified"]}), "ignores the search"),
    ],
)
async def test_a_refused_first_request_names_its_cause(repository, reply, message):
    repository.before_reply = lambda _: reply
    with pytest.raises(UserError, match=message):
        await walked(repository)


@pytest.mark.parametrize(
    ("credentials", "header"),
    [
        ({"sync_token": "geheim"}, "Bearer geheim"),
        ({"sync_user": "a", "sync_password": "geheim"}, "Basic YTpnZWhlaW0="),
    ],
)
async def test_credentials_do_not_follow_a_redirect(repository, credentials, header):
    with type(repository)() as elsewhere:
        repository.before_reply = lambda _: (307, {}, {"Location": elsewhere.url})
        with pytest.raises(UserError, match="redirects") as raised:
            await walked(repository, **credentials)
    assert repository.requests[0]["Authorization"] == header
    assert not elsewhere.requests
    assert "geheim" not in str(raised.value)
