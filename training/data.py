"""The labelled texts, and the one split of the public data into a training and a held-back half."""

import hashlib
import json
from pathlib import Path
from typing import Any

from schemas.incoming import LearningObject, read_object

CORPUS = Path(__file__).parent
PUBLIC = CORPUS.parent.parent / "shared" / "data"

Row = dict[str, Any]


def read(path: Path) -> list[Row]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def corpus() -> list[Row]:
    return [row for path in sorted(CORPUS.glob("*.jsonl")) for row in read(path)]


def wlo_descriptions(folder: Path) -> list[Row]:
    objects = map(read_object, read(folder / "wlo-nodes.jsonl"))
    return [each.model_dump() for each in objects if isinstance(each, LearningObject)]


def group_of(row: Row) -> str:
    """Parts of one document, and the two texts of a pair, belong together."""
    return str(row.get("doc") or row.get("pair") or row["id"])


def is_held_back(row: Row) -> bool:
    return hashlib.sha256(group_of(row).encode()).digest()[0] % 2 == 1
