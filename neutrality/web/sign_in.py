"""Signing in with a password, and out again."""

import structlog
from fastapi import APIRouter, Request, Response

from neutrality.web.access import COOKIE, SESSION_SECONDS
from neutrality.web.backend import TheBackend
from neutrality.web.page_request import read_form, see_other
from neutrality.web.problems import Problem
from neutrality.web.rendering import link, render
from schemas.base import Model

routes = APIRouter()
log = structlog.get_logger()


class SignInForm(Model):
    name: str
    password: str


def redirect(request: Request) -> Response:
    """To the form, which leads back to the page that was asked for."""
    page = request.url.path.removeprefix("/")
    then = f"{page}?{request.url.query}" if request.url.query else page
    return see_other(link("sign-in", then=then, unsent=request.method == "POST"))


@routes.get("/sign-in")
async def form(backend: TheBackend, unsent: bool = False) -> Response:
    if not backend.settings.editors:
        return see_other(link(""))
    problem = Problem(401, "sign_in_first") if unsent else None
    return render("sign_in.html", backend.settings.language, problem=problem, name="")


@routes.post("/sign-in")
async def sign_in(request: Request, backend: TheBackend, then: str = "") -> Response:
    given, settings = await read_form(request, SignInForm), backend.settings
    try:
        session = backend.access.sign_in(given.name.strip(), given.password)
    except Problem as problem:
        log.warning("sign-in refused", cause=problem.cause)
        return render(
            "sign_in.html", settings.language, problem.status, problem=problem, name=given.name
        )
    reply = see_other(f"./{then}")  # relative, so it cannot lead to another site
    over_tls = settings.public_url.startswith("https:")
    # Lax, because editors come by a link in a mail.
    reply.set_cookie(
        COOKIE, session, SESSION_SECONDS, secure=over_tls, httponly=True, samesite="lax"
    )
    return reply


@routes.post("/sign-out")
async def sign_out() -> Response:
    reply = see_other(link("sign-in"))
    reply.delete_cookie(COOKIE)
    return reply
