"""Plays the outside world: a platform that publishes, its web pages, editors and their chat."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from html import escape
from pathlib import Path

from aiohttp import web

from schemas.incoming import EditorialScore, LearningObject
from streams.cluster import Cluster
from streams.follower import follow
from streams.publisher import open_publisher
from streams.records import Output
from streams.topics import Topic

SAMPLE = [
    LearningObject.model_validate_json(line)
    for line in Path(__file__).with_name("sample.jsonl").read_bytes().splitlines()
]
EDITORIAL_SCORES = {
    each.id: EditorialScore(id=each.id, score=each.editorial_score)
    for each in SAMPLE
    if each.editorial_score is not None
}


@asynccontextmanager
async def serve_site(on_message: Callable[[str], None]) -> AsyncIterator[int]:
    """Serve the sample's pages and a webhook on loopback. Yields the port."""
    pages = {each.id: each for each in SAMPLE if each.full_text}

    async def page(request: web.Request) -> web.Response:
        if not (found := pages.get(request.match_info["id"])):
            raise web.HTTPNotFound
        title, text = escape(found.title), escape(found.full_text)
        return web.Response(
            content_type="text/html",
            text=f"<!doctype html><html lang=de><title>{title}</title><nav>Start</nav>"
            f"<article><h1>{title}</h1><p>{text}</p></article><footer>Impressum</footer></html>",
        )

    async def webhook(request: web.Request) -> web.Response:
        on_message((await request.json())["title"])
        return web.Response()

    app = web.Application()
    app.add_routes([web.get("/pages/{id}", page), web.post("/webhook", webhook)])
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        yield runner.addresses[0][1]
    finally:
        await runner.cleanup()


async def play_platform(cluster: Cluster, site_port: int) -> None:
    """Never returns."""
    await asyncio.gather(_publish_sample(cluster, site_port), _play_editors(cluster))


async def _publish_sample(cluster: Cluster, site_port: int) -> None:
    """Send the objects one by one, each with a link in place of its text."""
    async with open_publisher(cluster) as publisher:
        for each in SAMPLE:
            link = f"http://127.0.0.1:{site_port}/pages/{each.id}"
            bare = each.model_copy(update={"url": link, "full_text": "", "editorial_score": None})
            await publisher.send(Topic.LEARNING_OBJECTS, bare)
            await asyncio.sleep(0.08)


async def _play_editors(cluster: Cluster) -> None:
    """Score objects a moment after the model has, so that alerts come first."""
    async with open_publisher(cluster) as publisher, follow(cluster, [Topic.SCORES]) as follower:
        while True:
            ids = {record.json()["id"] for record in await follower.poll()}
            await asyncio.sleep(1)
            await publisher.send_all(
                Output(Topic.EDITORIAL_SCORES, EDITORIAL_SCORES[id])
                for id in ids & EDITORIAL_SCORES.keys()
            )
