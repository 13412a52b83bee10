"""The HTTP client, which dials only what `addresses.py` permits."""

from functools import partial
from http.cookiejar import CookieJar, DefaultCookiePolicy
from importlib.metadata import version

import aiohttp
import httpx
from aiohttp.abc import AbstractResolver
from httpx_aiohttp import AiohttpTransport

from agents.enrichment.fetching.addresses import guarded_socket
from agents.enrichment.settings import EnrichmentSettings

ROBOT_NAME = "neutrality-stream"


def make_client(
    settings: EnrichmentSettings, resolver: AbstractResolver | None
) -> httpx.AsyncClient:
    names = [each for each in settings.fetch_allow if isinstance(each, str)]
    networks = [each for each in settings.fetch_allow if not isinstance(each, str)]
    tls = httpx.create_ssl_context()

    def transport(make_socket: aiohttp.SocketFactoryType | None) -> AiohttpTransport:
        """httpx's own pool costs some 20 times the CPU at 100 requests in flight."""
        connector = aiohttp.TCPConnector(
            limit=0, keepalive_timeout=2, ssl=tls, resolver=resolver, socket_factory=make_socket
        )
        session = aiohttp.ClientSession(
            connector=connector, cookie_jar=aiohttp.DummyCookieJar(), max_field_size=65_536
        )
        return AiohttpTransport(verify=tls, client=session)

    contact = f" (+{settings.fetch_contact})" if settings.fetch_contact else ""
    return httpx.AsyncClient(
        transport=transport(partial(guarded_socket, networks)),
        mounts={f"all://{name}": transport(None) for name in names},
        trust_env=False,  # a proxy would dial addresses that were never checked
        timeout=settings.fetch_seconds / 2,
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        headers={
            "User-Agent": f"{ROBOT_NAME}/{version('neutrality-stream')}{contact}",
            "Accept": "text/html,application/xhtml+xml,application/pdf,*/*;q=0.5",
            "Accept-Language": "de,en;q=0.5",
            "Accept-Encoding": "gzip",
        },
    )
