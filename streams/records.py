"""Records as they come from Kafka and go to it."""

import codecs
from contextlib import suppress
from typing import Any, NamedTuple, Self, TypeVar

from pydantic import TypeAdapter
from pydantic_core import from_json

from schemas.base import Event, now_ms
from schemas.dead_letters import DeadLetter
from schemas.edu_sharing import node_fields
from schemas.incoming import Deletion
from schemas.stamps import Stamp
from streams.topics import Topic

E = TypeVar("E", bound=Event)

STAMP_HEADER = "neutrality-stamp"
_STAMP = TypeAdapter(Stamp)
_LOG_APPEND_TIME = 1


class Record(NamedTuple):
    topic: Topic
    partition: int
    offset: int
    timestamp: int
    """Epoch milliseconds."""
    key: bytes | None
    value: bytes
    is_tombstone: bool = False
    known_stamp: Stamp | None = None
    """The arrival by the broker's clock, or the first arrival of a record that is replayed."""

    @classmethod
    def of(cls, topic: Topic, message: Any) -> Self:
        """From a record of aiokafka's."""
        position, stamp = (message.partition, message.offset), None
        if message.timestamp_type == _LOG_APPEND_TIME:
            stamp = Stamp(message.timestamp, *position)
        for name, header in message.headers:
            if name == STAMP_HEADER:
                with suppress(ValueError):
                    stamp = _STAMP.validate_json(header)
        value, is_tombstone = message.value or b"", message.value is None
        return cls(topic, *position, message.timestamp, message.key, value, is_tombstone, stamp)

    def stamp(self) -> Stamp:
        """When the record reached Kafka. A producer's clock may run ahead, but not past now."""
        return self.known_stamp or Stamp(min(self.timestamp, now_ms()), self.partition, self.offset)

    def json(self) -> Any:
        """Raises ValueError."""
        try:
            return from_json(self.value.removeprefix(codecs.BOM_UTF8), allow_inf_nan=False)
        except ValueError as error:
            raise ValueError(f"not UTF-8 JSON: {error}") from error

    def event_or_deletion(self, model: type[E]) -> E | Deletion:
        """Read a record of a topic that deletions pass through. Raises ValueError."""
        if b'"deleted"' not in self.value:
            with suppress(ValueError):  # in one step, which is quicker, but explains less
                return model.model_validate_json(self.value)
        data = self.json()
        if isinstance(data, dict) and data.get("deleted"):
            return Deletion.model_validate(data)
        return model.model_validate(data)

    def dead_letter(self, stage: str, reason: str, object_id: str | None = None) -> "Output":
        letter = DeadLetter(
            id=f"{self.topic}:{self.partition}:{self.offset}",
            stage=stage,
            reason=reason[:2000],
            object_id=object_id or self._named_id(),
            topic=self.topic,
            partition=self.partition,
            offset=self.offset,
            timestamp=self.timestamp,
            stamp=self.stamp(),
            key=self.key,
            original=self.value,
        )
        return Output(Topic.DEAD_LETTERS, letter)

    def _named_id(self) -> str | None:
        """The id of a record that could not be read as a whole."""
        try:
            data = self.json()
            return Event.model_validate({"id": (node_fields(data) or data)["id"]}).id
        except (ValueError, LookupError, AttributeError):
            return None


class Output(NamedTuple):
    topic: Topic
    event: Event
