"""Serves HTTP inside the service's event loop."""

import asyncio
import socket
from collections.abc import Collection, Iterator
from contextlib import AsyncExitStack, contextmanager

import uvicorn
from fastapi import FastAPI

from neutrality.settings import Settings
from neutrality.web.guard import Guard, check_exposure
from neutrality.web.health import health_routes
from schemas.errors import UserError
from streams.cluster import Cluster
from streams.publisher import open_publisher

_WITH_PAGES = "evaluation"
"""The agent that has the store. Other workers hold no content, and serve operations alone."""


def listen(settings: Settings, agents: Collection[str]) -> socket.socket:
    """Take the port. This comes first, so that a refusal is reported before Kafka starts."""
    if _WITH_PAGES in agents:
        check_exposure(settings)
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        raise UserError(
            f"Cannot listen on {settings.host} port {settings.port}: "
            "stop what uses it, or set NEUTRALITY_PORT."
        ) from error
    # Connections inherit this. Without it, a reply's body waits 40 ms for its header's receipt.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


async def serve_http(
    listener: socket.socket, settings: Settings, cluster: Cluster, agents: Collection[str]
) -> None:
    """Serve until cancelled."""
    app = create_app(settings, agents)
    async with AsyncExitStack() as stack:
        if _WITH_PAGES in agents:
            from neutrality.web.app import mount_pages
            from neutrality.web.backend import Backend

            publisher = await stack.enter_async_context(open_publisher(cluster))
            mount_pages(app, Backend(settings, publisher))
        await serve_app(app, listener)


def create_app(settings: Settings, agents: Collection[str]) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.add_middleware(Guard, settings)
    app.include_router(health_routes(agents))
    return app


async def serve_app(app: FastAPI, listener: socket.socket) -> None:
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        proxy_headers=False,  # a trusted proxy is known by its own address, not by what it says
        timeout_graceful_shutdown=5,
    )
    server = _Server(config)
    serving = asyncio.create_task(server.serve([listener]))
    try:
        await asyncio.shield(serving)
    finally:
        server.should_exit = True
        await serving


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The service handles signals itself."""
        yield
