"""The page and the API on a store that the test fills itself, and a browser to look at them."""

import asyncio
import html
import re
import shutil
from contextlib import asynccontextmanager

import httpx
import pytest
from playwright.async_api import async_playwright

from agents.evaluation.intake import open_intake
from neutrality.settings import Settings
from neutrality.web.app import mount_pages
from neutrality.web.backend import Backend
from neutrality.web.server import create_app, listen, serve_app
from schemas.base import now_ms
from tests.support.evaluation import Log, batch_of

_QUIET_BROWSER = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)


class Site:
    """No agent runs, so the store lags behind Kafka until the test calls `add`."""

    def __init__(self, settings, intake, publisher):
        self.backend = Backend(settings, publisher, has_caught_up=lambda: True)
        self.app = create_app(settings, ["evaluation"])
        mount_pages(self.app, self.backend)
        self.intake = intake
        self.http = self.client()
        self._log = Log()

    def client(self, address="127.0.0.1"):
        transport = httpx.ASGITransport(self.app, client=(address, 50000))
        return httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1:8350")

    async def add(self, *events, at=None):
        await self.intake.write(batch_of([self._log.record(e, at or now_ms()) for e in events]))

    async def page(self, path, **query):
        reply = await self.http.get(path, params=query or None, follow_redirects=True)
        assert reply.status_code == 200, reply.text
        return reply.text

    async def press(self, page, score):
        """Send a page's form, as a browser without JavaScript would."""
        action = html.unescape(re.search(r'id="scoring".* action="(.*?)"', page)[1])
        form = fields(page) | {"score": score}
        return await self.http.post(action[1:], data=form, follow_redirects=True)

    @asynccontextmanager
    async def served(self):
        with listen(Settings(port=0), []) as listener:
            server = asyncio.create_task(serve_app(self.app, listener))
            try:
                yield f"http://127.0.0.1:{listener.getsockname()[1]}"
            finally:
                server.cancel()
                await asyncio.wait([server])


@asynccontextmanager
async def open_site(publisher=None, **given):
    settings = Settings(**given)
    async with open_intake(settings, "cluster") as intake:
        yield Site(settings, intake, publisher)


def fields(page):
    """A page's hidden fields."""
    found = re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', page)
    return {name: html.unescape(value) for name, value in found}


def words(page):
    """What a reader sees of a page."""
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


@asynccontextmanager
async def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("needs chromium on the PATH")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(
            executable_path=program, args=_QUIET_BROWSER.split()
        )
        try:
            yield browser
        finally:
            await browser.close()
