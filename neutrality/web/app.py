"""Adds the page and the API to the server of the process that runs evaluation."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from agents.rubric import load_rubric
from agents.text.translations import say
from neutrality.web import agreement, api, audit, review, sign_in
from neutrality.web.backend import Backend
from neutrality.web.guard import check_exposure
from neutrality.web.problems import Problem
from neutrality.web.rendering import compile_templates, render

_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "5"}}


def mount_pages(app: FastAPI, backend: Backend) -> None:
    check_exposure(backend.settings)
    load_rubric(backend.settings.rubric_file)  # a broken file stops the start, and not a page
    compile_templates(backend.settings.language)
    app.state.backend = backend
    app.title, app.version = "neutrality-stream", version("neutrality-stream")
    app.include_router(api.routes)
    for pages in (review, audit, agreement, sign_in):
        app.include_router(pages.routes, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))

    @app.get("/openapi.json", include_in_schema=False)
    def openapi() -> dict[str, Any]:
        return app.openapi()

    @app.get("/docs", include_in_schema=False)
    def docs() -> Response:
        """FastAPI's own page would load its scripts from another host."""
        return render("docs.html", "en", api=app.openapi(), url=backend.settings.public_url)

    @app.exception_handler(Problem)
    @app.exception_handler(HTTPException)
    @app.exception_handler(RequestValidationError)
    async def refuse(request: Request, error: Exception) -> Response:
        problem = _as_problem(error)
        if request.url.path.startswith("/api/"):
            reply: Response = JSONResponse({"detail": say("en", problem.cause, *problem.values)})
        elif problem.cause == "sign_in_first":
            return sign_in.redirect(request)
        else:
            posted = request.method == "POST"
            reply = render(
                "problem.html", backend.settings.language, problem=problem, posted=posted
            )
        reply.status_code = problem.status
        reply.headers.update(getattr(error, "headers", None) or _HEADERS.get(problem.status, {}))
        return reply


def _as_problem(error: Exception) -> Problem:
    if isinstance(error, RequestValidationError):
        causes = (f"{each['loc'][-1]}: {each['msg']}" for each in error.errors()[:3])
        return Problem(422, "invalid", "; ".join(causes))
    if isinstance(error, HTTPException):
        cause = "no_such_page" if error.status_code == 404 else "invalid"
        return Problem(error.status_code, cause, error.detail)
    assert isinstance(error, Problem)
    return error
