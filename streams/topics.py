"""The product's topics. `neutrality --help` loads this module, so it imports nothing heavy."""

from enum import StrEnum

MAX_INPUT_BYTES = 4_000_000
"""The largest message that a platform may send."""
MAX_RECORD_BYTES = 8_000_000
"""The largest record of the product's own, with room for an input in Base64."""


class Topic(StrEnum):
    LEARNING_OBJECTS = "learning-objects"
    EDITORIAL_SCORES = "editorial-scores"
    ENRICHED = "neutrality-enriched"
    RATED = "neutrality-rated"
    SCORES = "neutrality-scores"
    SHADOW_SCORES = "neutrality-shadow-scores"
    VERDICTS = "neutrality-verdicts"
    STATE = "neutrality-state"
    ALERTS = "neutrality-alerts"
    DELIVERIES = "neutrality-deliveries"
    DEAD_LETTERS = "neutrality-dead-letters"
    REPLAYS = "neutrality-replays"
    SPENDING = "neutrality-spending"

    @property
    def max_bytes(self) -> int:
        return MAX_INPUT_BYTES if self in INPUTS else MAX_RECORD_BYTES

    def config(self, replicas: int) -> dict[str, str]:
        """Kafka's settings for a new topic."""
        config = {
            "retention.ms": "-1",
            "cleanup.policy": "compact" if self in _COMPACTED else "delete",
            "max.message.bytes": str(self.max_bytes + 100_000),  # room for the batch's header
            "min.insync.replicas": str(max(1, replicas - 1)),
        }
        if self in INPUTS:
            config |= BROKER_TIME
        if self is Topic.VERDICTS:  # a reader must not miss a deletion, however long it was away
            config["delete.retention.ms"] = str(100 * 365 * 86_400_000)
        return config


INPUTS = (Topic.LEARNING_OBJECTS, Topic.EDITORIAL_SCORES)
ONE_PARTITION = frozenset(
    {Topic.STATE, Topic.ALERTS, Topic.DELIVERIES, Topic.DEAD_LETTERS, Topic.REPLAYS, Topic.SPENDING}
)
"""Their readers want one order."""
BROKER_TIME = {"message.timestamp.type": "LogAppendTime"}
"""The broker stamps each record, so that no producer's clock decides which came later."""
_COMPACTED = (Topic.VERDICTS, Topic.STATE)
