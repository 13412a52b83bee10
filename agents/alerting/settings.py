"""Settings of alerting."""

import re
from typing import Annotated

from pydantic import BeforeValidator, Field, SecretStr, field_validator
from pydantic_settings import NoDecode

from schemas.levels import Language
from streams.settings import BaseGroup

_SCHEME = r"[A-Za-z][\w+.-]*://"


def _split_urls(value: object) -> object:
    if not isinstance(value, str):
        return value
    # A URL may hold commas of its own, as in `to=a@example.org,b@example.org`.
    urls = re.split(rf"[\s,]+(?={_SCHEME})", value.strip(", \n")) if value.strip() else []
    if urls and not re.match(_SCHEME, urls[0]):
        raise ValueError("expected Apprise URLs, such as mailtos://... or slack://...")
    return urls


Urls = Annotated[tuple[SecretStr, ...], BeforeValidator(_split_urls)]


class AlertingSettings(BaseGroup):
    notify: Annotated[Urls, NoDecode] = ()
    """Apprise URLs: the default route, for alerts that no entry of `ROUTES` takes."""
    routes: Annotated[dict[str, Urls], NoDecode] = {}
    """Apprise URLs by discipline, as `Politik|Geschichte=URL URL; Biologie=URL`."""
    digest_seconds: float = Field(default=20, ge=0)
    """How long a burst's first digest waits. Later ones wait ever longer. 0: nothing waits."""
    public_url: str = ""
    """The review page's address, for links in alerts. Unset: the local address."""
    language: Language = "de"
    """The language of alerts and of the review page."""

    @field_validator("routes", mode="before")
    @classmethod
    def _split_routes(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        routes: dict[str, str] = {}
        for entry in filter(str.strip, re.split(r"[;\n]", value)):
            names, _, urls = entry.partition("=")
            # Checked here, since an error's location would repeat a URL that was taken for a name.
            if not re.match(_SCHEME, urls.strip()) or not all(map(str.strip, names.split("|"))):
                raise ValueError("write each route as DISCIPLINE=URL, with ';' between routes")
            for name in map(str.strip, names.split("|")):
                routes[name] = f"{routes.get(name, '')} {urls}"
        return routes

    @field_validator("public_url")
    @classmethod
    def _check_public_url(cls, url: str) -> str:
        if url and not re.fullmatch(r"https?://[^\s/?#][^\s?#]*", url):
            raise ValueError("expected an address such as https://neutrality.example.org")
        return url.rstrip("/")
