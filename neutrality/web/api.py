"""The HTTP API, for platforms without a Kafka client."""

import asyncio
import codecs
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request
from fastapi.security import HTTPBearer
from pydantic import BaseModel, Field
from pydantic_core import from_json

from agents.evaluation import reader
from neutrality.web.backend import Backend, TheBackend
from neutrality.web.problems import Problem, read_body
from schemas.base import Id, Model, explain
from schemas.incoming import Deletion, EditorialScore, Incoming, LearningObject, read_object
from schemas.scored import NeutralityScore
from schemas.verdicts import VerdictEvent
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
    warnings: list[str] = Field(default=[], exclude_if=lambda found: not found)
    """Only if there are any: the fields that were cut or left out, since they are wrong."""


class Changes(Model):
    verdicts: list[VerdictEvent]
    """Each object once, oldest change first. Empty if nothing has changed."""
    next: str
    """The cursor to pass as `after`. It stays valid for good."""


class Refused(Model):
    detail: str
    """The cause, in English."""


async def _check_token(request: Request, backend: TheBackend) -> None:
    backend.access.check_token(request)


def _replies(meanings: dict[int, str]) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Refused, "description": text} for status, text in meanings.items()}


def _schema(model: type[BaseModel]) -> dict[str, Any]:
    """Without the fields that are set on entry, and the types that they need."""
    schema = model.model_json_schema()
    for name in ("version", "stamp", "object_stamp", "bad_fields"):
        schema["properties"].pop(name, None)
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


# A query parameter, so that it may hold any character.
ObjectId = Annotated[Id, Query(alias="id", examples=["blatt-1"])]
_CATCHING_UP = {503: "The store is catching up with Kafka."}
_OF_ONE_OBJECT = _replies(
    {404: "The object has no score yet, or is deleted.", 422: "The id is missing or not valid."}
    | _CATCHING_UP
)


@routes.get("/verdict", response_description="The verdict.", responses=_OF_ONE_OBJECT)
async def get_verdict(object_id: ObjectId, backend: TheBackend) -> VerdictEvent:
    """Get an object's level, whether all of it was read, its editors' decision and its alert."""
    if verdict := await backend.read(lambda db: reader.verdict(db, object_id)):
        return verdict
    raise Problem(404, "no_such_item")


@routes.get(
    "/verdicts",
    response_description="A page of changes.",
    responses=_replies({422: "`after` or `limit` is not valid."} | _CATCHING_UP),
)
async def get_verdicts(
    backend: TheBackend,
    after: Annotated[str, Query(pattern=r"^[0-9]{0,18}$", examples=["0"])] = "",
    limit: Annotated[int, Query(ge=1, le=MOST_ITEMS, examples=[100])] = MOST_ITEMS,
) -> Changes:
    """Get the verdicts that have changed. Start without `after`, then pass each page's `next`."""
    found, cursor = await backend.read(
        lambda db: reader.changed_verdicts(db, int(after or 0), limit)
    )
    return Changes(verdicts=found, next=str(cursor))


@routes.get("/scores", response_description="The score.", responses=_OF_ONE_OBJECT)
async def get_score(object_id: ObjectId, backend: TheBackend) -> NeutralityScore:
    """Get the score behind an object's verdict, with its texts, answers and findings."""
    if score := await backend.read(lambda db: reader.score_of(db, object_id)):
        return score
    raise Problem(404, "no_such_item")


async def _forward(
    request: Request, backend: Backend, topic: Topic, read: Callable[[object], Incoming]
) -> Accepted:
    body = await read_body(request, "application/json", MOST_BYTES)
    events = await asyncio.to_thread(_read_events, body, topic, read)
    await backend.publish(Output(topic, event) for event in events)
    warnings = [
        f"item {index}: {field}: {reason}"
        for index, event in enumerate(events)
        for field, reason in event.bad_fields.items()
    ]
    return Accepted(accepted=len(events), ids=[event.id for event in events], warnings=warnings)


def _read_events(body: bytes, topic: Topic, read: Callable[[object], Incoming]) -> list[Incoming]:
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
