"""Who is asking: a client with the API's token, or an editor."""

import hmac
import secrets
import time
from collections import defaultdict, deque
from functools import cached_property
from ipaddress import ip_address

from starlette.requests import Request

from neutrality.settings.web import WebSettings
from neutrality.web.problems import Problem

COOKIE = "neutrality_session"
SESSION_SECONDS = 7 * 86_400
MOST_FAILURES = 10
_FAILURE_SECONDS = 300
_SIGNS_OF_A_PROXY = ("forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


class Access:
    def __init__(self, settings: WebSettings) -> None:
        self._settings = settings
        self._failures: defaultdict[int, deque[float]] = defaultdict(
            lambda: deque(maxlen=MOST_FAILURES)
        )

    def check_token(self, request: Request) -> None:
        """Raises Problem."""
        if token := self._settings.api_token:
            scheme, _, given = request.headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not _same(given.strip(), token.get_secret_value()):
                raise Problem(401, "wrong_token")
        elif self._settings.has_sign_in or _is_forwarded(request):
            raise Problem(403, "no_token_set")  # or the API would be a way around the sign-in

    def editor(self, request: Request) -> str | None:
        """The name, which is empty where nobody signs in. None: ask for a password."""
        if not self._settings.has_sign_in:
            if _is_forwarded(request):
                raise Problem(403, "no_sign_in_set")
            return ""
        name = self._named_by_proxy(request) or self._named_by_cookie(request)
        if not name and not self._settings.editors:
            raise Problem(403, "not_through_proxy")
        return name

    def sign_in(self, name: str, password: str) -> str:
        """The value of a session's cookie. Raises Problem."""
        # Names share a fixed number of slots, so invented ones cannot fill the memory.
        failures = self._failures[hash(name) % 4096]
        if len(failures) == MOST_FAILURES and time.monotonic() - failures[0] < _FAILURE_SECONDS:
            raise Problem(429, "too_many_tries")
        known = self._settings.editors.get(name)
        if known is None or not _same(password, known.get_secret_value()):
            failures.append(time.monotonic())
            raise Problem(403, "wrong_password")
        return self._session(name, str(int(time.time()) + SESSION_SECONDS))

    def _named_by_proxy(self, request: Request) -> str | None:
        if not self._settings.proxy_header or request.client is None:
            return None
        peer = ip_address(request.client.host)
        names = request.headers.getlist(self._settings.proxy_header)
        # With two values, the proxy has added its own to one that the visitor sent.
        if len(names) != 1 or not any(peer in each for each in self._settings.trusted_proxies):
            return None
        return names[0].encode("latin-1").decode(errors="replace").strip()[:200] or None

    def _named_by_cookie(self, request: Request) -> str | None:
        cookie = request.cookies.get(COOKIE, "")
        expires = cookie.partition(".")[0]
        for name in self._settings.editors:
            if _same(cookie, self._session(name, expires)) and int(expires) > time.time():
                return name
        return None

    def _session(self, name: str, expires: str) -> str:
        """The password is signed too, so a new one ends the editor's sessions."""
        signed = f"{expires}\n{name}\n{self._settings.editors[name].get_secret_value()}"
        return f"{expires}.{hmac.new(self._key, signed.encode(), 'sha256').hexdigest()}"

    @cached_property
    def _key(self) -> bytes:
        """Kept in a file, so that a restart signs nobody out."""
        path = self._settings.data_dir / "session.key"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
        if not (key := path.read_bytes()):
            path.write_bytes(key := secrets.token_bytes(32))
        return key


def _is_forwarded(request: Request) -> bool:
    """A reverse proxy opens a loopback port to the world, which no setting need show."""
    return any(name in request.headers for name in _SIGNS_OF_A_PROXY)


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())
