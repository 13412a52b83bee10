"""Which channels an alert goes to."""

import hashlib
from collections.abc import Iterable
from unicodedata import normalize

from pydantic import SecretStr

from agents.alerting.channel import Channel, open_channels
from agents.alerting.settings import AlertingSettings
from schemas.errors import UserError


class Routes:
    """A route is one channel under an id, however many disciplines name its URL."""

    def __init__(self, settings: AlertingSettings) -> None:
        """Blocks while Apprise loads its services. Raises UserError for a URL that it refuses."""
        self.channels: dict[str, Channel] = {}
        self._by_url: dict[SecretStr, list[str]] = {}
        self.default = self._add(settings.notify, "NEUTRALITY_NOTIFY")
        self.by_discipline: dict[str, frozenset[str]] = {}
        for number, (discipline, urls) in enumerate(settings.routes.items(), 1):
            known = self.by_discipline.get(_key(discipline), frozenset())
            added = self._add(urls, f"discipline {number} in NEUTRALITY_ROUTES")
            self.by_discipline[_key(discipline)] = known | added

    def of(self, disciplines: Iterable[str]) -> frozenset[str]:
        """The routes of all these disciplines. If there is none, the default."""
        found = (self.by_discipline.get(_key(discipline), ()) for discipline in disciplines)
        return frozenset(route for routes in found for route in routes) or self.default

    def _add(self, urls: Iterable[SecretStr], setting: str) -> frozenset[str]:
        routes = []
        for number, url in enumerate(urls, 1):
            if url not in self._by_url:
                self._by_url[url] = list(map(self._name, open_channels(url.get_secret_value())))
            if not self._by_url[url]:
                raise UserError(
                    f"Apprise does not accept URL {number} of {setting}: "
                    "`apprise --dry-run -vv URL` says why."
                )
            routes += self._by_url[url]
        return frozenset(routes)

    def _name(self, channel: Channel) -> str:
        """The id leaves the password out: it stays when that changes, and is no way to guess it."""
        route = f"{channel.scheme}-{hashlib.sha256(channel.masked_url.encode()).hexdigest()[:6]}"
        while route in self.channels:
            route += "+"
        self.channels[route] = channel
        return route


def _key(discipline: str) -> str:
    return (
        normalize("NFC", discipline).strip().casefold().replace("https://", "http://").rstrip("/")
    )
