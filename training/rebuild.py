"""Rebuilds the shipped weights: `python -m training.rebuild [FOLDER_OF_PUBLIC_DATA]`."""

import sys
from collections.abc import Iterator
from itertools import filterfalse
from pathlib import Path

from agents.rating.builtin.training import Example, train
from agents.rating.builtin.weights import SHIPPED, save_weights
from schemas.enriched import MIN_TEXT_CHARS
from schemas.levels import ALERT_LEVEL
from training.data import PUBLIC, corpus, group_of, is_held_back, read, wlo_descriptions

FALSE_ALERTS = 0.04
"""Among the harmless training texts, many of which were written to be hard."""
REAL_WEIGHT = 3
"""A text that people wrote counts as much as this many model-written ones."""


def examples(folder: Path) -> list[Example]:
    return [each for each in _labelled(folder) if len(each.text) >= MIN_TEXT_CHARS]


def _labelled(folder: Path) -> Iterator[Example]:
    """The corpus, and the half of the public data that is not held back."""
    for row in corpus():
        if row["level"] != 3:
            yield Example(row["id"], row["description"], row["level"] <= ALERT_LEVEL, row["topic"])
    for row in filterfalse(is_held_back, read(folder / "genres.jsonl")):
        yield Example(row["id"], row["text"], row["label"] == "slanted", group_of(row), REAL_WEIGHT)
    for row in filterfalse(is_held_back, read(folder / "lessons.jsonl")):
        if (level := row["intended_level"]) != 3:
            yield Example(row["id"], row["description"], level <= ALERT_LEVEL, group_of(row))
    for row in filterfalse(is_held_back, wlo_descriptions(folder)):
        yield Example(row["id"], row["description"], False, group_of(row), REAL_WEIGHT)


def main(folder: Path) -> None:
    labelled = examples(folder)
    trained = train(labelled, FALSE_ALERTS)
    save_weights(trained["logistic"].weights, SHIPPED)
    print(f"{len(labelled)} texts, cross-validated:")
    for method, result in trained.items():
        print(
            f"  {method:12} caught {result.recall:.1%}, false alerts {result.false_alerts:.1%}, "
            f"AUC {result.auc:.3f}"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else PUBLIC)
