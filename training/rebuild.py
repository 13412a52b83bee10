"""Rebuilds the shipped weights: `python -m training.rebuild [FOLDER_OF_PUBLIC_DATA]`."""

import sys
from pathlib import Path

from agents.rating.builtin.training import Example, train
from agents.rating.builtin.weights import SHIPPED, save_weights
from schemas.enriched import MIN_TEXT_CHARS
from schemas.levels import ALERT_LEVEL
from training.data import PUBLIC, corpus, group_of, is_held_back, read, wlo_descriptions

FALSE_ALERTS = 0.03


def examples(folder: Path) -> list[Example]:
    """The corpus, and the half of the public data that is not held back."""
    public = [
        *(
            row | {"description": row["text"], "level": 1 if row["label"] == "slanted" else 4}
            for row in read(folder / "genres.jsonl")
        ),
        *(row | {"level": row["intended_level"]} for row in read(folder / "lessons.jsonl")),
        *(row | {"level": 4} for row in wlo_descriptions(folder)),
    ]
    rows = [row | {"doc": row["topic"]} for row in corpus()]
    rows += [row for row in public if not is_held_back(row)]
    return [
        Example(row["id"], row["description"], row["level"] <= ALERT_LEVEL, group_of(row))
        for row in rows
        if row["level"] != 3 and len(row["description"]) >= MIN_TEXT_CHARS
    ]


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
