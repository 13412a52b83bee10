"""Events that a release has written must open, whole, in every later one."""

import json
from pathlib import Path

import pytest

from schemas.alerts import Alert, Delivery
from schemas.dead_letters import DeadLetter
from schemas.enriched import EnrichedObject
from schemas.incoming import Deletion, EditorialScore, LearningObject
from schemas.rated import RatedObject
from schemas.scored import NeutralityScore
from schemas.spending import SpendingEntry
from streams.topics import Topic

FROZEN = Path(__file__).parents[1] / "fixtures" / "format-1" / "events.jsonl"
ROWS = [json.loads(line) for line in FROZEN.read_bytes().splitlines()]
MODELS = {
    Topic.LEARNING_OBJECTS: LearningObject,
    Topic.EDITORIAL_SCORES: EditorialScore,
    Topic.ENRICHED: EnrichedObject,
    Topic.RATED: RatedObject,
    Topic.SCORES: NeutralityScore,
    Topic.ALERTS: Alert,
    Topic.DELIVERIES: Delivery,
    Topic.DEAD_LETTERS: DeadLetter,
    Topic.SPENDING: SpendingEntry,
}


def holds(read, written):
    """Whether all that was written is in what was read. A later release may add fields."""
    if isinstance(written, dict):
        return all(name in read and holds(read[name], value) for name, value in written.items())
    if isinstance(written, list):
        return len(read) == len(written) and all(map(holds, read, written))
    return read == written


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["topic"])
def test_a_frozen_event_opens_whole(row):
    model = Deletion if row["event"].get("deleted") else MODELS[row["topic"]]
    read = model.model_validate_json(json.dumps(row["event"]))
    assert holds(read.model_dump(mode="json"), row["event"])


def test_every_kind_of_event_is_frozen():
    assert {row["topic"] for row in ROWS} == set(MODELS)


def test_a_newer_format_is_refused():
    with pytest.raises(ValueError, match="event_format"):
        LearningObject.model_validate({"id": "a", "event_format": 2})
