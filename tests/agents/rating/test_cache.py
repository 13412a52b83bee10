import asyncio
import signal
import sys
from contextlib import aclosing

import pytest

from agents.llm.cache import Cache
from tests.agents.rating.helpers import lessons, rate, rate_all

WRITE_AND_DIE = """
import asyncio, os, pathlib, sys
from agents.llm.cache import Cache

async def main():
    cache = Cache(pathlib.Path("cache"), 10)
    await cache.get(b"")
    for n in range(200):
        await cache.put(f"{sys.argv[1]}{n}".encode(), "reply")
    os.kill(os.getpid(), 9)

asyncio.run(main())
"""


async def test_replies_of_processes_that_were_killed_are_kept(tmp_path):
    writers = [
        await asyncio.create_subprocess_exec(sys.executable, "-c", WRITE_AND_DIE, name)
        for name in "ab"
    ]
    assert [await each.wait() for each in writers] == [-signal.SIGKILL] * 2
    async with aclosing(Cache(tmp_path / "cache", 10)) as cache:
        found = {await cache.get(f"{name}{n}".encode()) for name in "ab" for n in range(200)}
    assert found == {"reply"}


async def test_the_oldest_replies_make_room(tmp_path):
    async with aclosing(Cache(tmp_path / "cache", 0.5)) as cache:
        for n in range(1200):
            await cache.put(b"%d" % n, "x" * 1000)
        assert await cache.get(b"0") is None
        assert await cache.get(b"1000") == "x" * 1000
    assert (tmp_path / "cache").stat().st_size < 700_000


@pytest.mark.parametrize("kept_bytes", [0, 4096])
async def test_a_damaged_file_is_replaced(server, tmp_path, kept_bytes):
    await rate(data_dir=tmp_path)
    file = tmp_path / "replies.sqlite"
    file.write_bytes(file.read_bytes()[:kept_bytes] + b"\xff" * 20_000)
    assert [(await rate(data_dir=tmp_path)).overall for _ in range(2)] == [4, 4]
    assert server.calls.total() == 2


async def test_a_damaged_entry_is_asked_for_again(server, tmp_path):
    await rate(data_dir=tmp_path)
    file = tmp_path / "replies.sqlite"
    file.write_bytes(file.read_bytes().replace(b"stufe", b"#####"))
    assert (await rate(data_dir=tmp_path)).overall == 4
    assert server.calls.total() == 2


async def test_a_folder_that_cannot_be_written_loses_nothing(server, tmp_path):
    (tmp_path / "file").touch()
    rated = await rate_all(lessons(3), data_dir=tmp_path / "file")
    assert [each.texts["description"].overall for each in rated] == [4, 4, 4]


async def test_a_full_disk_loses_no_stored_reply(tmp_path):
    async with aclosing(Cache(tmp_path / "cache", 10)) as cache:
        await cache.put(b"old", "reply")
        await cache._run(lambda db: db.execute("PRAGMA max_page_count = 1").close())
        await cache.put(b"new", "x" * 100_000)
        assert (await cache.get(b"old"), await cache.get(b"new")) == ("reply", None)
