"""The HTTP API, for platforms without a Kafka client."""

import asyncio
import codecs
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request
from fastapi.security import HTTPBearer
from pydantic import BaseModel
from pydantic_core import from_json

from agents.evaluation.store import queries
from neutrality.web.backend import Backend, TheBackend
from neutrality.web.problems import Problem, read_body
from schemas.base import Event, Id, Model, explain
from schemas.incoming import Deletion, EditorialScore, LearningObject, read_object
from schemas.scored import NeutralityScore
from streams.records import Output
from streams.topics import Topic

MOST_ITEMS = 1000
MOST_BYTES = 16_000_000
_MOST_NAMED = 10


class Accepted(Model):
    """Kafka has every item."""

    accepted: int
    """How many items were sent."""
    ids: list[str]
    """Their ids, in order. Ask for a node's score by the id given here."""


class Refused(Model):
    detail: str
    """The cause, in English."""


async def _check_token(request: Request, backend: TheBackend) -> None:
    backend.access.check_token(request)


def _replies(meanings: dict[int, str]) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Refused, "description": text} for status, text in meanings.items()}


def _schema(model: type[BaseModel]) -> dict[str, Any]:
    """Without a deletion's `version`, which is stamped on entry, and the type that it needs."""
    schema = model.model_json_schema()
    schema["properties"].pop("version", None)
    schema.pop("$defs", None)
    return schema


def _posting(example: dict[str, Any], *models: type[BaseModel], **other: Any) -> dict[str, Any]:
    """Describes a route that reads its body itself, to name the wrong items of a batch."""
    kinds = [*map(_schema, models), *other.values()]
    batch = {"type": "array", "items": {"anyOf": kinds}, "minItems": 1, "maxItems": MOST_ITEMS}
    content = {"application/json": {"schema": {"anyOf": [*kinds, batch]}, "example": example}}
    return {
        "status_code": 202,
        "response_description": "Kafka has every item.",
        "openapi_extra": {"requestBody": {"required": True, "content": content}},
        "responses": _replies(
            {
                400: "The body is not UTF-8 JSON.",
                413: f"Over {MOST_BYTES:,} bytes or {MOST_ITEMS:,} items, or an item too large.",
                415: "The Content-Type is not application/json.",
                422: "An item is not valid. Nothing was sent.",
                504: "Kafka did not confirm in time. Sending again is safe.",
            }
        ),
    }


routes = APIRouter(
    prefix="/api",
    tags=["platform"],
    # HTTPBearer is here for the OpenAPI document alone.
    dependencies=[Depends(HTTPBearer(auto_error=False)), Depends(_check_token)],
    responses=_replies({401: "The token is missing or wrong."}),
)
_NODE = {
    "title": "Node",
    "type": "object",
    "description": "An edu-sharing node, as its API returns it. Only the needed fields are kept.",
}
_OBJECT = {
    "id": "blatt-1",
    "title": "Addition",
    "description": "Das Arbeitsblatt zeigt an zehn Beispielen, wie man schriftlich addiert.",
    "disciplines": ["Mathematik"],
}


@routes.post("/learning-objects", **_posting(_OBJECT, LearningObject, Deletion, node=_NODE))
async def post_learning_objects(request: Request, backend: TheBackend) -> Accepted:
    """Send a learning object, a deletion or an edu-sharing node, or an array of them."""
    return await _forward(request, backend, Topic.LEARNING_OBJECTS, read_object)


@routes.post("/editorial-scores", **_posting({"id": "blatt-1", "score": 4}, EditorialScore))
async def post_editorial_scores(request: Request, backend: TheBackend) -> Accepted:
    """Send an editor's score, or an array of them. A score may come before its object."""
    return await _forward(request, backend, Topic.EDITORIAL_SCORES, EditorialScore.model_validate)


@routes.get(
    "/scores",
    response_description="The score, as on the topic neutrality-scores.",
    responses=_replies(
        {
            404: "The object has no score yet, or is deleted.",
            422: "The id is missing or not valid.",
            503: "The store is catching up with Kafka.",
        }
    ),
)
async def get_score(
    object_id: Annotated[Id, Query(alias="id", examples=["blatt-1"])], backend: TheBackend
) -> NeutralityScore:
    """Get an object's latest score. The id is a query parameter, so it may hold any character."""
    if score := await backend.read(lambda db: queries.score_of(db, object_id)):
        return score
    raise Problem(404, "no_such_item")


async def _forward(
    request: Request, backend: Backend, topic: Topic, read: Callable[[object], Event]
) -> Accepted:
    body = await read_body(request, "application/json", MOST_BYTES)
    events = await asyncio.to_thread(_read_events, body, topic, read)
    await backend.publish(Output(topic, event) for event in events)
    return Accepted(accepted=len(events), ids=[event.id for event in events])


def _read_events(body: bytes, topic: Topic, read: Callable[[object], Event]) -> list[Event]:
    """All of them or none, so that a client never has to work out what is left to send."""
    try:
        data = from_json(body.removeprefix(codecs.BOM_UTF8), allow_inf_nan=False)
    except ValueError as error:
        raise Problem(400, "invalid", f"not UTF-8 JSON: {error}") from error
    items = data if isinstance(data, list) else [data]
    if not items:
        raise Problem(422, "invalid", "the array is empty")
    if len(items) > MOST_ITEMS:
        raise Problem(413, "invalid", f"{len(items):,} items are over the limit of {MOST_ITEMS:,}")
    events, causes = [], []
    for index, item in enumerate(items):
        place = f"item {index}: " if items is data else ""
        try:
            events.append(event := read(item))
        except ValueError as error:
            causes.append(place + explain(error))
            continue
        if (size := len(event.model_dump_json().encode())) > topic.max_bytes:
            cause = f"{place}{size:,} bytes are over the limit of {topic.max_bytes:,}"
            raise Problem(413, "invalid", cause)
    if causes:
        more = [f"and {len(causes) - _MOST_NAMED} more"] if len(causes) > _MOST_NAMED else []
        raise Problem(422, "invalid", "; ".join(causes[:_MOST_NAMED] + more))
    return events
