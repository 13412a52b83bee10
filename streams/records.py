"""Records as they come from Kafka and go to it."""

import codecs
from typing import Any, NamedTuple, Self, TypeVar

from pydantic_core import from_json

from schemas.base import Event
from schemas.dead_letters import DeadLetter
from schemas.incoming import Deletion
from streams.topics import Topic

E = TypeVar("E", bound=Event)


class Record(NamedTuple):
    topic: Topic
    partition: int
    offset: int
    timestamp: int
    """Epoch milliseconds."""
    key: bytes | None
    value: bytes

    @classmethod
    def of(cls, topic: Topic, message: Any) -> Self:
        """From a record of aiokafka's."""
        position = message.partition, message.offset
        return cls(topic, *position, message.timestamp, message.key, message.value or b"")

    def json(self) -> Any:
        """Raises ValueError."""
        try:
            return from_json(self.value.removeprefix(codecs.BOM_UTF8), allow_inf_nan=False)
        except ValueError as error:
            raise ValueError(f"not UTF-8 JSON: {error}") from error

    def event_or_deletion(self, model: type[E]) -> E | Deletion:
        """Read a record of a topic that deletions pass through. Raises ValueError."""
        data = self.json()
        if isinstance(data, dict) and data.get("deleted"):
            return Deletion.model_validate(data)
        return model.model_validate(data)

    def dead_letter(self, stage: str, reason: str, object_id: str | None = None) -> "Output":
        letter = DeadLetter(
            id=f"{self.topic}:{self.partition}:{self.offset}",
            stage=stage,
            reason=reason[:2000],
            object_id=object_id,
            topic=self.topic,
            partition=self.partition,
            offset=self.offset,
            timestamp=self.timestamp,
            key=self.key,
            original=self.value,
        )
        return Output(Topic.DEAD_LETTERS, letter)


class Output(NamedTuple):
    topic: Topic
    event: Event
