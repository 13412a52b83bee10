"""Keeps other web sites from using a visitor's browser against this server."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from neutrality.settings import Settings
from schemas.errors import UserError

_OPERATIONS = ("/metrics", "/healthz", "/readyz")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def check_exposure(settings: Settings) -> None:
    """Raises UserError if others could reach the page or the API without authentication."""
    if not _is_loopback(settings.host):
        exposure = f"listen on {settings.host or 'every address'}"
    elif settings.public_url and not _is_loopback(_host_name(settings.public_url)):
        exposure = "have a public address (NEUTRALITY_PUBLIC_URL)"
    else:
        return
    needs = {
        "NEUTRALITY_API_TOKEN": settings.api_token,
        "NEUTRALITY_EDITORS (or NEUTRALITY_PROXY_HEADER)": settings.has_sign_in,
    }
    if missing := [name for name, is_set in needs.items() if not is_set]:
        raise UserError(f"The page and the API would {exposure}: set {' and '.join(missing)}.")


class Guard:
    """Refuses foreign host names and cross-site posts, and sets the protective headers."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._public_origin = "/".join(settings.public_url.lower().split("/")[:3])
        self._own_names = {_host_name(settings.public_url), settings.host.lower()} - {""}
        self._for_programs = (*_OPERATIONS, "/api/") if settings.api_token else _OPERATIONS

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        app, headers = self._app, Headers(scope=scope)
        if not self._answers_to(headers, scope["path"]):
            cause = "This server does not answer to that host name: see NEUTRALITY_PUBLIC_URL."
            app = JSONResponse({"detail": cause}, 421)
        elif scope["method"] not in ("GET", "HEAD") and self._is_cross_site(headers):
            app = JSONResponse({"detail": "Other web sites may not post to this server."}, 403)
        await app(scope, receive, send_with_headers)

    def _answers_to(self, headers: Headers, path: str) -> bool:
        """A site can point its own name at our address (DNS rebinding), and then read replies."""
        name = _host_name(f"//{headers.get('host', '')}")
        if name in self._own_names or _is_loopback(name) or _is_address(name):
            return True
        # Programs may know us by any name. A page cannot take this header off its requests.
        return path.startswith(self._for_programs) and "accept-language" not in headers

    def _is_cross_site(self, headers: Headers) -> bool:
        if site := headers.get("sec-fetch-site"):
            return site not in ("same-origin", "none")
        # Browsers leave that header out over plain HTTP. Programs send neither.
        host = headers.get("host")
        own = {None, f"http://{host}", f"https://{host}", self._public_origin or None}
        return headers.get("origin") not in own


def _host_name(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _is_address(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True


def _is_loopback(name: str) -> bool:
    return ip_address(name).is_loopback if _is_address(name) else name == "localhost"
