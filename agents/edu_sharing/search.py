"""edu-sharing's search, as far as the poller needs it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

import httpx
from pydantic import BaseModel, TypeAdapter, ValidationError

from agents.edu_sharing import metrics
from agents.edu_sharing.settings import SyncSettings
from schemas.base import Time, epoch_ms
from schemas.edu_sharing import node_fields
from schemas.errors import Outage, UserError
from streams.retry import Retrier, retry_after

MAX_RESULTS = 10_000
"""The search answers 500 if it is asked for results beyond this many."""

_DEADLINE_SECONDS = 180
_PAUSES_WHILE_EMPTY = (0, 0.1, 0.5)
_TIME: TypeAdapter[Time] = TypeAdapter(Time)
_ADVICE = {
    400: "check NEUTRALITY_SYNC_METADATA_SET, whose query needs `virtual:time_after_modified`",
    401: "check the user and password, or the token",
    403: "check the user's rights",
}


class Node(NamedTuple):
    """What is kept of a node. Times are epoch milliseconds."""

    id: str
    modified: int
    created: int
    fields: dict[str, Any]
    """Those of a learning object. Its `id` is the material's."""


class Query(NamedTuple):
    """Nodes by time of change, then of creation, then by database id. Bounds are inclusive."""

    modified: int
    created: int = 0
    ties_reversed: bool = False


class Page(NamedTuple):
    nodes: list[Node]
    total: int


class _Pagination(BaseModel):
    total: int


class _Reply(BaseModel):
    nodes: list[dict[str, Any]]
    pagination: _Pagination
    ignored: list[str] | None = None


class Search:
    """Every call waits out an outage. Only a refusal of the very first raises UserError."""

    def __init__(self, settings: SyncSettings, client: httpx.AsyncClient) -> None:
        self.page_size = settings.sync_page_size
        self._client = client
        self._root = settings.sync_url
        self._url = f"{self._root}/search/v1/queries/-home-/{settings.sync_metadata_set}/ngsearch"
        self._retrier = Retrier()
        self._has_worked = False

    async def page(self, query: Query, skip: int) -> Page:
        """A page may be short or empty, since nodes that the user may not read are left out."""
        count = min(self.page_size, MAX_RESULTS - skip)
        ascending = [True, not query.ties_reversed, not query.ties_reversed]
        for pause in _PAUSES_WHILE_EMPTY:
            await asyncio.sleep(pause)
            page = await self._retrier.call(partial(self._ask, query, ascending, skip, count))
            if page.nodes or 0 < page.total <= skip:
                break
            await self.newest(0)  # an empty page is believed only while others are not empty
        return page

    async def newest(self, since: int) -> Page:
        """The latest few of the nodes changed since then, and the count of them all."""

        async def ask() -> Page:
            page = await self._ask(Query(since), [False] * 3, skip=0, count=10)
            if page.total and not page.nodes and not since:
                raise Outage("edu-sharing counts nodes, but lists none")
            return page

        return await self._retrier.call(ask)

    async def _ask(self, query: Query, ascending: list[bool], skip: int, count: int) -> Page:
        parameters = httpx.QueryParams(
            contentType="FILES",
            maxItems=count,
            skipCount=skip,
            sortProperties=["cm:modified", "cm:created", "sys:node-dbid"],
            sortAscending=ascending,
            propertyFilter="-all-",
        )
        criteria = [{"property": "virtual:time_after_modified", "values": [str(query.modified)]}]
        if query.created:
            criteria += [{"property": "virtual:time_after_created", "values": [str(query.created)]}]
        try:
            async with asyncio.timeout(_DEADLINE_SECONDS):
                response = await self._client.post(
                    self._url, params=parameters, json={"criteria": criteria}
                )
        except (httpx.HTTPError, TimeoutError) as error:
            metrics.ERRORS.inc()
            raise Outage(f"edu-sharing at {self._root}: {error!r}") from error
        if not response.is_success:
            raise self._failure(response)
        try:
            page = await asyncio.to_thread(_read_page, response.content, query)
        except ValueError as error:
            raise self._refusal(str(error)) from error
        self._has_worked = True
        return page

    def _failure(self, response: httpx.Response) -> Exception:
        status = response.status_code
        if status < 500 and status not in (408, 429):
            # A redirect is not followed: the credentials are for this address alone.
            other = "give the address that it redirects to" if status < 400 else "check the address"
            return self._refusal(f"answers {status}: {_ADVICE.get(status, other)}")
        metrics.ERRORS.inc()
        return Outage(f"edu-sharing answers {status}", retry_after(response.headers))

    def _refusal(self, cause: str) -> Exception:
        """Once the settings have worked, the cause is maintenance and will pass."""
        metrics.ERRORS.inc()
        return (Outage if self._has_worked else UserError)(f"edu-sharing at {self._root} {cause}.")


def _read_page(content: bytes, query: Query) -> Page:
    try:
        reply = _Reply.model_validate_json(content)
    except ValidationError:
        raise ValueError("sends no search result: check the address") from None
    nodes = list(map(_read_node, reply.nodes))
    if reply.ignored or (nodes and 0 < max(node.modified for node in nodes) < query.modified - 999):
        raise ValueError(f"ignores the search by time: {_ADVICE[400]}")
    return Page(nodes, reply.pagination.total)


def _read_node(node: dict[str, Any]) -> Node:
    properties = node.get("properties") or {}

    def time_of(name: str) -> int:
        with suppress(KeyError, IndexError, TypeError, ValueError):
            return int(properties[f"cm:{name}"][0])
        with suppress(ValueError):
            return epoch_ms(_TIME.validate_python(node.get(f"{name}At")))
        return 0

    node_id = (node.get("ref") or {}).get("id") or ""
    return Node(node_id, time_of("modified"), time_of("created"), node_fields(node) or {})


@asynccontextmanager
async def open_search(settings: SyncSettings) -> AsyncIterator[Search]:
    headers = {"Accept": "application/json", "User-Agent": "neutrality-stream"}
    if token := settings.sync_token.get_secret_value():
        headers["Authorization"] = f"Bearer {token}"
    password = settings.sync_password.get_secret_value()
    async with httpx.AsyncClient(
        auth=(settings.sync_user, password) if settings.sync_user else None,
        headers=headers,
        timeout=httpx.Timeout(None, connect=10),
    ) as client:
        yield Search(settings, client)
