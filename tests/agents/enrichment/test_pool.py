import asyncio
import io
import signal
import sys
from contextlib import aclosing

import psutil
import pytest

from agents.enrichment.extraction.pool import Pool
from agents.enrichment.fetching.download import Download
from agents.enrichment.settings import EnrichmentSettings
from tests.support.command import COMMAND
from tests.support.kafka import eventually
from tests.support.sites import ARTICLE, html, reply, silence

PAGE = html(ARTICLE)
LABORIOUS = html(*(f"Absatz <b>{number}</b> ist kurz." for number in range(40_000)))


def open_pool(**options):
    return aclosing(Pool(EnrichmentSettings(extraction_processes=1, **options)))


def download(page):
    return Download(io.BytesIO(page.encode()), "text/html", None)


def workers(parent=None):
    children = psutil.Process(parent).children()
    return [each for each in children if is_alive(each) and "extraction" in str(each.cmdline())]


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def test_a_process_starts_when_needed_ignores_ctrl_c_and_ends_with_the_pool():
    async with aclosing(Pool(EnrichmentSettings())) as pool:
        assert workers() == []
        await pool.extract(download(PAGE))
        [worker] = workers()

        worker.send_signal(signal.SIGINT)

        assert (await pool.extract(download(PAGE))).text == ARTICLE
        assert workers() == [worker]
    assert workers() == []


async def test_the_time_limit_costs_only_its_page():
    async with open_pool(extraction_seconds=1) as pool:
        slow, quick = await asyncio.gather(*map(pool.extract, map(download, (LABORIOUS, PAGE))))

    assert (slow.outcome, quick.text) == ("extraction_timeout", ARTICLE)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
async def test_the_memory_limit_costs_only_its_page():
    async with open_pool() as pool:
        huge = await pool.extract(download(html("<i>a</i>" * 2_000_000)))
        assert (await pool.extract(download(PAGE))).text == ARTICLE

    assert huge.outcome == "extraction_failed"


async def test_a_cancelled_page_never_answers_for_the_next():
    async with open_pool() as pool:
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(pool.extract(download(LABORIOUS)), 0.1)

        assert (await pool.extract(download(PAGE))).text == ARTICLE


async def test_a_busy_process_dies_with_its_parent(sites, tmp_path, monkeypatch):
    site = await sites.serve({"/a": reply(LABORIOUS), "/b": silence})
    rows = tmp_path / "rows.csv"
    rows.write_text(f"id,url\na,{site.origin}/a\nb,{site.origin}/b\n")
    monkeypatch.setenv("NEUTRALITY_FETCH", "true")
    monkeypatch.setenv("NEUTRALITY_FETCH_ALLOW", "127.0.0.1")
    parent = await asyncio.create_subprocess_exec(*COMMAND, "enrich", rows)
    [worker] = await eventually(lambda: workers(parent.pid))
    await eventually(lambda: worker.cpu_times().user > 1)

    parent.kill()
    await parent.wait()

    await eventually(lambda: not is_alive(worker), timeout=10)
