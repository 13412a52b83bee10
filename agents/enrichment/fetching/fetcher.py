"""Fetches one URL: redirects, tries and the deadline."""

import asyncio
import random
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, field
from time import monotonic

import httpx
from aiohttp.abc import AbstractResolver

from agents.enrichment.fetching.client import make_client
from agents.enrichment.fetching.download import Download, read_body
from agents.enrichment.fetching.failure import FetchFailure, status_failure, translated_errors
from agents.enrichment.fetching.hosts import Host, Hosts
from agents.enrichment.metrics import FETCH_RETRIES
from agents.enrichment.settings import EnrichmentSettings
from schemas.enriched import FetchOutcome
from streams.retry import retry_after

MAX_REDIRECTS = 10
RETRY_PAUSES = (0.5, 2.0)
"""Not the policy of `streams.retry`, which waits out any outage: a site may be gone for good."""

_MAX_PAUSE = 3600.0
_HOST = re.compile(rb"([\w-]{1,63}\.)*[\w-]{1,63}\.?|[\da-fA-F:.]*:[\da-fA-F.]*")  # or IPv6

Reply = Download | httpx.URL
"""A body, or where a redirect leads."""


@dataclass
class _Session:
    """What the requests for one object share."""

    seconds_left: float
    cookies: httpx.Cookies = field(default_factory=httpx.Cookies)
    """Some sites redirect in a circle until their cookie comes back."""

    @asynccontextmanager
    async def on_the_clock(self) -> AsyncIterator[None]:
        """Only the host's time counts towards the deadline, not the wait for a turn."""
        started = monotonic()
        try:
            with translated_errors():
                async with asyncio.timeout(self.seconds_left):
                    yield
        finally:
            self.seconds_left -= monotonic() - started


class Fetcher:
    def __init__(
        self, settings: EnrichmentSettings, resolver: AbstractResolver | None = None
    ) -> None:
        self._settings = settings
        self._client = make_client(settings, resolver)
        self._hosts = Hosts(settings)

    async def aclose(self) -> None:
        await self._client.aclose()

    async def fetch(self, address: str) -> Download:
        """Raises FetchFailure."""
        session = _Session(self._settings.fetch_seconds)
        url = _web_url(f"https://{address}" if address.lower().startswith("www.") else address)
        return await _follow(url, lambda url: self._with_retries(url, session))

    async def _with_retries(self, url: httpx.URL, session: _Session) -> Reply:
        host = self._hosts.of(url)
        for pause in RETRY_PAUSES:
            try:
                return await self._politely(url, host, session)
            except FetchFailure as failure:
                if not failure.passing or session.seconds_left <= 0:
                    raise
            FETCH_RETRIES.inc()
            await asyncio.sleep(random.uniform(pause / 2, pause))
        return await self._politely(url, host, session)

    async def _politely(self, url: httpx.URL, host: Host, session: _Session) -> Reply:
        def robots_txt() -> Awaitable[Download]:
            return _follow(url.join("/robots.txt"), lambda url: self._request(url, host, session))

        async with host.turn():
            async with session.on_the_clock():
                await host.robots.refresh(robots_txt)
            if not host.robots.allow(url):
                raise FetchFailure(FetchOutcome.ROBOTS_DISALLOWED)
            await host.keep_crawl_delay()
            async with session.on_the_clock():
                return await self._request(url, host, session)

    async def _request(self, url: httpx.URL, host: Host, session: _Session) -> Reply:
        with translated_errors():
            request = self._client.build_request("GET", url, cookies=session.cookies)
            async with aclosing(await self._client.send(request, stream=True)) as response:
                if response.next_request:
                    session.cookies.extract_cookies(response)
                    return _web_url(response.next_request.url, FetchOutcome.BAD_REDIRECT)
                if response.is_success:
                    return await read_body(response, self._settings.fetch_max_bytes)
                if response.status_code in (429, 503):
                    host.pause(retry_after(response.headers, _MAX_PAUSE) or 0)
                raise status_failure(response.status_code)


async def _follow(url: httpx.URL, get: Callable[[httpx.URL], Awaitable[Reply]]) -> Download:
    for _ in range(MAX_REDIRECTS + 1):
        reply = await get(url)
        if isinstance(reply, Download):
            return reply
        url = reply
    raise FetchFailure(FetchOutcome.BAD_REDIRECT, f"more than {MAX_REDIRECTS} redirects")


def _web_url(
    address: str | httpx.URL, otherwise: FetchOutcome = FetchOutcome.INVALID_URL
) -> httpx.URL:
    try:
        url = httpx.URL(address)
        port_fits = url.port is None or 0 < url.port < 65_536
        if url.scheme in ("http", "https") and _HOST.fullmatch(url.raw_host) and port_fits:
            return url.copy_with(userinfo=b"")  # never log in anywhere on a stranger's word
    except (httpx.InvalidURL, ValueError):
        pass
    raise FetchFailure(otherwise, "not an http or https URL")
