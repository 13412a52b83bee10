"""What platforms and editors send: learning objects, deletions and editorial scores."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints, field_validator, model_validator

from schemas.base import Event, Time, Version, epoch_ms
from schemas.edu_sharing import node_fields
from schemas.levels import WrittenLevel

Line = Annotated[str, StringConstraints(strip_whitespace=True, max_length=4000)]


class Incoming(Event):
    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, data: Any) -> Any:
        """Producers write "no value" as null, as "" or by leaving the field out."""
        if not isinstance(data, dict):
            return data
        return {name: value for name, value in data.items() if value not in (None, "")}


class LearningObject(Incoming):
    """A new or changed learning object, on `learning-objects`."""

    title: Line = ""
    description: str = ""
    url: Line = ""
    full_text: str = ""
    """If given, the page is not fetched."""
    publisher: Line = ""
    disciplines: Annotated[tuple[Line, ...], Field(max_length=100)] = ()
    """Names or vocabulary URIs."""
    modified_at: Time | None = None
    editorial_score: WrittenLevel | None = None

    @field_validator("disciplines", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return (value,) if isinstance(value, str) else value


class Deletion(Incoming):
    """Withdraws a learning object. It passes through every stage, up to `neutrality-scores`."""

    deleted: Literal[True] = True
    modified_at: Time | None = None
    version: Version = Version()
    """Stamped on entry."""


class EditorialScore(Incoming):
    """An editor's judgement of a learning object, on `editorial-scores`."""

    score: WrittenLevel
    editor: Line = ""
    rated_at: Time | None = None
    origin: Literal["direct", "object", "review", "audit"] = "direct"
    """Sent by the platform, found inside a learning object, or given on the review page with
    the model's verdict in view (`review`) or hidden (`audit`)."""
    content: Line = ""
    """The hash of the texts that the editor saw. The review page sets it."""


def read_object(data: object) -> LearningObject | Deletion:
    """Read a plain event, a deletion or an edu-sharing node. Raises ValueError."""
    if not isinstance(data, dict):
        raise ValueError("a learning object must be a JSON object")
    if data.get("deleted") not in (None, "", False):
        return Deletion.model_validate(data)
    return LearningObject.model_validate(node_fields(data) or data)


def stamp(own_time: datetime | None, arrived: int, offset: int) -> Version:
    """The version of an event that reached Kafka at `arrived`, in epoch milliseconds.

    An own time in the future counts as the arrival, or it would outrank every correction.
    """
    return Version(max(0, min(epoch_ms(own_time), arrived)) if own_time else arrived, offset)
