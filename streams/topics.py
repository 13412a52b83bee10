"""The product's topics."""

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
    ALERTS = "neutrality-alerts"
    DELIVERIES = "neutrality-deliveries"
    DEAD_LETTERS = "neutrality-dead-letters"
    REPLAYS = "neutrality-replays"
    SPENDING = "neutrality-spending"

    @property
    def max_bytes(self) -> int:
        is_input = self in (Topic.LEARNING_OBJECTS, Topic.EDITORIAL_SCORES)
        return MAX_INPUT_BYTES if is_input else MAX_RECORD_BYTES
