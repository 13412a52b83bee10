import asyncio
import time
from collections import Counter
from email.utils import formatdate

import pytest

from agents.enrichment.fetching import robots
from tests.support.sites import in_turn, redirect, reply, silence

PAGE = reply("page")
ROBOTS = """\ufeffUser-agent: neutrality-stream
Disallow: /private
Allow: /private/open$

User-agent: *
Disallow: /
"""


async def through_slots(fetch, urls, slots):
    """The results in the order in which they finish, with so many objects in flight."""
    stream, results = iter(urls), []

    async def slot():
        for url in stream:
            results.append(await fetch(url))

    await asyncio.gather(*(slot() for _ in range(slots)))
    return results


async def test_robots_txt_is_read_once_and_obeyed_at_every_hop(sites, fetch):
    site = await sites.serve(
        {"/robots.txt": reply(ROBOTS, "text/plain"), "/moved": redirect("/private/b"), "*": PAGE}
    )
    paths = ("/public", "/private/open", "/private/a", "/moved")

    results = await asyncio.gather(*(fetch(site.origin + path) for path in paths))

    assert results == [b"page", b"page", "robots_disallowed", "robots_disallowed"]
    assert sorted(site.paths) == ["/moved", "/private/open", "/public", "/robots.txt"]


async def test_nothing_is_fetched_while_robots_txt_fails(sites, fetch):
    site = await sites.serve({"/robots.txt": reply(status=500), "*": PAGE})
    assert await fetch(site.origin) == "server_error"
    assert set(site.paths) == {"/robots.txt"}

    del site.routes["/robots.txt"]
    assert await fetch(site.origin) == b"page"


async def test_the_crawl_delay_is_kept_up_to_its_bound(sites, fetch, monkeypatch):
    monkeypatch.setattr(robots, "MAX_CRAWL_DELAY", 0.2)
    site = await sites.serve({"/robots.txt": reply("User-agent: *\nCrawl-delay: 9999"), "*": PAGE})

    assert await through_slots(fetch, [site.origin] * 4, slots=4) == [b"page"] * 4
    assert site.times[-1] - site.times[0] >= 0.6


@pytest.mark.parametrize("as_date", [False, True])
async def test_retry_after_is_waited_out(sites, fetch, as_date):
    until = int(time.time()) + 2
    wait = formatdate(until, usegmt=True) if as_date else 1
    site = await sites.serve({"*": in_turn(reply(status=429, Retry_After=wait), PAGE)})

    assert await fetch(site.origin) == b"page"
    assert time.time() >= until if as_date else site.times[2] - site.times[1] >= 1


async def test_a_long_retry_after_spares_the_host_without_a_wait(sites, fetch):
    site = await sites.serve({"/a": reply(status=503, Retry_After=900), "*": PAGE})

    assert await fetch(f"{site.origin}/a") == "rate_limited"
    assert await fetch(f"{site.origin}/b") == "rate_limited"
    assert site.paths == ["/robots.txt", "/a"]


async def test_a_bulk_import_from_one_slow_host_waits_and_loses_nothing(sites, make_fetch):
    site = await sites.serve({"*": reply("page", delay=0.05)})
    fetch = make_fetch(enrichment_concurrency=32, fetch_per_host=3, fetch_wait_seconds=0.01)

    assert await through_slots(fetch, [site.origin] * 50, slots=32) == [b"page"] * 50
    assert site.most_at_once == 3


async def test_a_bulk_import_outlasts_a_short_silence(sites, make_fetch):
    site = await sites.serve({"*": in_turn(*[silence] * 4, PAGE)})
    fetch = make_fetch(enrichment_concurrency=32, fetch_seconds=2)

    assert await through_slots(fetch, [site.origin] * 50, slots=32) == [b"page"] * 50


async def test_a_bulk_import_from_a_silent_host_ends(sites, make_fetch):
    site = await sites.serve({"*": silence})
    fetch = make_fetch(enrichment_concurrency=32, fetch_seconds=0.4, fetch_wait_seconds=0.3)

    results = await through_slots(fetch, [site.origin] * 1000, slots=32)

    assert set(results) == {"timeout", "host_down"}
    assert len(site.requests) < 50


@pytest.mark.parametrize("robots_txt", [silence, reply(status=404)])
async def test_a_silent_host_does_not_fill_the_slots(sites, make_fetch, robots_txt):
    silent = await sites.serve({"/robots.txt": robots_txt, "*": silence})
    working = [await sites.serve({"*": PAGE}) for _ in range(5)]
    fetch = make_fetch(enrichment_concurrency=32, fetch_seconds=2)
    urls = [site.origin for site in (silent, *working)] * 60

    results = Counter(await through_slots(fetch, urls, slots=32))

    assert results[b"page"] == 300
    assert results["host_down"] >= 40

    silent.routes = {"*": PAGE}
    assert await fetch(silent.origin) == b"page"
    assert await through_slots(fetch, [silent.origin] * 6, slots=6) == [b"page"] * 6


async def test_a_slow_host_does_not_fill_the_slots(sites, make_fetch):
    slow = await sites.serve({"*": reply("slow", delay=0.4)})
    working = [await sites.serve({"*": PAGE}) for _ in range(9)]
    fetch = make_fetch(enrichment_concurrency=32, fetch_wait_seconds=0.2)
    await fetch(slow.origin)
    urls = [site.origin for site in (slow, *working)] * 30

    results = Counter(await through_slots(fetch, urls, slots=32))

    assert results[b"page"] == 270
    assert results[b"slow"] >= 8
    assert results["host_busy"] > 0
