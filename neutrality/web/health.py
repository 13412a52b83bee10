"""The endpoints that every worker serves to operations."""

from collections.abc import Collection

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, disable_created_metrics, generate_latest

from streams import progress


def health_routes(agents: Collection[str]) -> APIRouter:
    disable_created_metrics()  # type: ignore[no-untyped-call]
    routes = APIRouter(tags=["operations"])

    @routes.get("/metrics", response_class=Response)
    async def metrics() -> Response:
        """Prometheus metrics."""
        return Response(generate_latest(), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    @routes.get("/healthz")
    async def healthz() -> JSONResponse:
        """503 if an agent has had work and finished none for NEUTRALITY_STALL_SECONDS."""
        return _verdict("stalled", progress.stalled())

    @routes.get("/readyz")
    async def readyz() -> JSONResponse:
        """503 until the topics exist and each agent of this process consumes."""
        return _verdict("waiting_for", set(agents) - progress.consuming())

    return routes


def _verdict(problem: str, agents: set[str]) -> JSONResponse:
    return JSONResponse({"ok": not agents, problem: sorted(agents)}, 503 if agents else 200)
