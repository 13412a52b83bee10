"""A message that an agent could not process."""

from pydantic import ConfigDict

from schemas.base import Event
from schemas.stamps import Stamp


class DeadLetter(Event):
    """On `neutrality-dead-letters`. `id` is `topic:partition:offset` of the original."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    stage: str
    reason: str
    object_id: str | None = None
    topic: str
    partition: int
    offset: int
    timestamp: int
    """The original's Kafka timestamp, in epoch milliseconds."""
    stamp: Stamp | None = None
    """The original's first arrival, which a replay keeps."""
    key: bytes | None = None
    original: bytes | None = None
    """The original bytes, in URL-safe Base64. Null if they do not fit into a record: they are
    then still at `topic`, `partition` and `offset`."""
