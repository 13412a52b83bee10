"""Serves HTTP inside the service's event loop."""

import asyncio
import socket
from collections.abc import Collection, Iterator
from contextlib import contextmanager

import uvicorn
from fastapi import FastAPI

from neutrality.settings import Settings
from neutrality.web.health import health_routes
from streams.cluster import Cluster
from streams.errors import UserError


def listen(settings: Settings) -> socket.socket:
    """Take the port. This comes first, so that a taken port is reported before Kafka starts."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        raise UserError(
            f"Cannot listen on {settings.host} port {settings.port}: "
            "stop what uses it, or set NEUTRALITY_PORT."
        ) from error


async def serve_http(
    listener: socket.socket, settings: Settings, cluster: Cluster, agents: Collection[str]
) -> None:
    """Serve until cancelled."""
    app = FastAPI(openapi_url=None)
    app.include_router(health_routes(agents))
    server = _Server(
        uvicorn.Config(
            app, log_config=None, access_log=False, lifespan="off", timeout_graceful_shutdown=5
        )
    )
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
