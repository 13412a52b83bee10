"""Renders the templates in the editors' language."""

import re
from functools import cache, partial
from typing import Any
from urllib.parse import urlencode

from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from agents.text.translations import say
from schemas.base import from_epoch_ms
from schemas.levels import CAPTIONS, LOW_LEVEL, Language


def render(template: str, language: Language, status: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(_environment(language).get_template(template).render(values), status)


def compile_templates(language: Language) -> None:
    """Or each page's first visitor would wait for it."""
    environment = _environment(language)
    for name in environment.list_templates():
        environment.get_template(name)


def link(page: str, **query: object) -> str:
    """An address relative to any of our pages, so that a proxy may put them under a path."""
    given = {name: value for name, value in query.items() if value}
    return f"./{page}?{urlencode(given)}" if given else f"./{page}"


@cache
def _environment(language: Language) -> Environment:
    environment = Environment(
        loader=PackageLoader("neutrality.web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(
        language=language,
        say=partial(say, language),
        link=link,
        captions=CAPTIONS[language],
        LOW_LEVEL=LOW_LEVEL,
    )
    environment.filters.update(
        number=partial(_number, language),
        percent=partial(_percent, language),
        time=lambda ms: from_epoch_ms(ms).astimezone().strftime(say(language, "time_format")),
    )
    environment.tests["web_address"] = re.compile("(?i)https?://").match  # and not `javascript:`
    return environment


def _percent(language: Language, share: float) -> str:
    """Only all is written as 100%, and only none as 0%."""
    written = _number(language, 100 * share)
    if 0 < share < 1:
        written = {"0": "<\N{NO-BREAK SPACE}1", "100": ">\N{NO-BREAK SPACE}99"}.get(
            written, written
        )
    return f"{written}\N{NO-BREAK SPACE}%"


def _number(language: Language, value: float, decimals: int = 0) -> str:
    written = f"{value:z,.{decimals}f}".replace("-", "\N{MINUS SIGN}")
    return written.translate(str.maketrans(",.", ".,")) if language == "de" else written
