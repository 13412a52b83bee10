"""What platforms and editors send: learning objects, deletions and editorial scores."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    Field,
    ModelWrapValidatorHandler,
    StringConstraints,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)

from schemas.base import Event
from schemas.edu_sharing import node_fields
from schemas.levels import WrittenLevel
from schemas.stamps import Stamp, StatedTime, Version

MAX_LINE_CHARS = 4000
MAX_DISCIPLINES = 100
Line = Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_LINE_CHARS)]
Origin = Literal["direct", "object", "review", "audit"]
_FLAG = TypeAdapter(bool)


class Incoming(Event):
    DISPENSABLE: ClassVar[frozenset[str]] = frozenset()
    """The fields that the event can do without, if their values are wrong."""

    bad_fields: Annotated[dict[Line, Line], Field(max_length=50)] = {}
    """Set on entry: the fields that were cut or left out, each with the reason."""

    @model_validator(mode="wrap")
    @classmethod
    def _keep_what_is_usable(cls, data: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        if not isinstance(data, dict):
            return validate(data)
        data = _without_blanks(data)
        try:
            return validate(data)
        except ValidationError as error:
            reasons = {
                str(each["loc"][0]): each["msg"].removeprefix("Value error, ")
                for each in error.errors()
                if each["loc"] and each["loc"][0] in {*cls.DISPENSABLE, "bad_fields"}
            }
        mended = {name: _usable_part(name, data[name]) for name in reasons}
        if "bad_fields" not in reasons:
            reasons |= data.get("bad_fields", {})
        return validate(_without_blanks(data | mended | {"bad_fields": reasons}))


def _without_blanks(data: dict[str, Any]) -> dict[str, Any]:
    """Producers write "no value" as null, as "" or by leaving the field out."""
    return {name: value for name, value in data.items() if value not in (None, "")}


def _usable_part(name: str, value: object) -> object:
    if name == "disciplines" and isinstance(value, list | tuple):
        return [each[:MAX_LINE_CHARS] for each in value if isinstance(each, str)][:MAX_DISCIPLINES]
    if name in ("title", "publisher", "comment") and isinstance(value, str):
        return value.strip()[:MAX_LINE_CHARS]
    return None


class LearningObject(Incoming):
    """A new or changed learning object, on `learning-objects`."""

    DISPENSABLE = frozenset(
        {"title", "description", "url", "full_text", "publisher", "disciplines"}
        | {"modified_at", "editorial_score"}
    )

    title: Line = ""
    description: str = ""
    url: Line = ""
    full_text: str = ""
    """If given, the page is not fetched."""
    publisher: Line = ""
    disciplines: Annotated[tuple[Line, ...], Field(max_length=MAX_DISCIPLINES)] = ()
    """Names or vocabulary URIs."""
    modified_at: StatedTime | None = None
    editorial_score: WrittenLevel | None = None

    @field_validator("disciplines", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return (value,) if isinstance(value, str) else value


class Deletion(Incoming):
    """Withdraws a learning object. It passes through every stage, up to `neutrality-scores`."""

    DISPENSABLE = frozenset({"modified_at"})

    deleted: Literal[True] = True
    modified_at: StatedTime | None = None
    version: Version = Version()
    """Set on entry."""
    stamp: Stamp | None = None
    """Set on entry."""


class EditorialScore(Incoming):
    """An editor's judgement of a learning object, on `editorial-scores`."""

    # Not `rated_at`: without its time, an old score would close today's alert.
    DISPENSABLE = frozenset({"comment"})

    score: WrittenLevel
    editor: Line = ""
    comment: Line = ""
    """The editor's reason, which the verdict passes on."""
    rated_at: StatedTime | None = None
    origin: Origin = "direct"
    """Sent by the platform, found inside a learning object, or given on the review page with
    the model's verdict in view (`review`) or hidden (`audit`)."""
    content: Line = ""
    """The hash of the texts that the editor saw. The review page sets it."""
    heading_hash: Line = ""
    """The hash of the title and the publisher that the editor saw. The review page sets it."""
    object_stamp: Stamp | None = None
    """Set on entry, for a score inside a learning object: that object's stamp."""


def read_object(data: object) -> LearningObject | Deletion:
    """Read a plain event, a deletion or an edu-sharing node. Raises ValueError."""
    if not isinstance(data, dict):
        raise ValueError("a learning object must be a JSON object")
    try:
        is_deleted = _FLAG.validate_python(data.get("deleted") or False)
    except ValidationError:
        is_deleted, reasons = False, {"deleted": "neither true nor false"}
        if not any(map(data.get, ("description", "full_text", "url"))):
            raise ValueError(f"deleted: {reasons['deleted']}") from None
        data = data | {"bad_fields": reasons}
    if is_deleted:
        # Fields with these names are the producer's own, whatever their form.
        return Deletion.model_validate(data | {"deleted": True, "version": None, "stamp": None})
    return LearningObject.model_validate(node_fields(data) or data)
