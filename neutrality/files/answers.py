"""Reads stored answers: the output of `rate`, or rows of `{id, answers, overall}`."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from agents.scoring.rules import Rule
from agents.scoring.score import score
from neutrality.files.ids import read_id
from neutrality.files.problems import Problems
from neutrality.files.row import Row, is_missing, list_columns
from neutrality.files.rows import read_rows
from schemas.levels import read_level
from schemas.rated import RatedObject
from schemas.scored import NeutralityScore

_OWN_COLUMNS = {
    *NeutralityScore.model_fields,
    "answers",
    "overall",
    "description",
    "full_text",
    "text",
}


def scored_rows(
    path: Path, rules: Sequence[Rule], problems: Problems
) -> Iterator[tuple[Row, list[NeutralityScore]]]:
    """Each row with its score by each rule."""
    for row in read_rows(path, problems):
        with problems.at(row):
            rated = rated_object(row)
            yield row, [score(rated, rule) for rule in rules]


def other_columns(row: Row) -> dict[str, Any]:
    """What the user put beside the answers, such as a gold label to evaluate against."""
    return {name: value for name, value in row.fields.items() if name not in _OWN_COLUMNS}


def rated_object(row: Row) -> RatedObject:
    """Raises ValueError."""
    if isinstance(row.fields.get("texts"), dict):
        return as_rated(row.fields)
    if row.get("answers") is None and row.get("overall") is None:
        raise ValueError(
            f"no answers, overall level or texts in the columns {list_columns(row.fields)}"
        )
    kind = "full_text" if row.get("full_text") and not row.get("description") else "description"
    overall, editorial, disciplines = map(row.get, ("overall", "editorial_score", "disciplines"))
    text = {
        "answers": _answers(row.get("answers")),
        "overall": None if overall is None else read_level(overall),
        "text": row.get(kind) or row.get("text") or "",
    }
    return RatedObject.model_validate(
        {name: row.get(name) or "" for name in ("title", "url", "publisher")}
        | {
            "id": read_id(row),
            "disciplines": [disciplines] if isinstance(disciplines, str) else disciplines or (),
            "editorial_score": None if editorial is None else read_level(editorial),
            "rater": row.get("rater") or "unknown",
            "texts": {kind: text},
        }
    )


def as_rated(scored: dict[str, Any]) -> RatedObject:
    """The rating that a score was made from. Raises ValueError."""
    texts = {
        kind: text | {"status": "rated"}
        if isinstance(text, dict) and text.get("status") in ("scored", "insufficient_evidence")
        else text
        for kind, text in scored["texts"].items()
    }
    return RatedObject.model_validate(scored | {"texts": texts})


def _answers(given: object) -> list[dict[str, Any]]:
    if isinstance(given, str):  # a table's cell
        try:
            given = json.loads(given)
        except (ValueError, RecursionError):
            raise ValueError("answers: the cell does not hold JSON") from None
    if given is None:
        return []
    if not isinstance(given, list) or not all(isinstance(each, dict) for each in given):
        raise ValueError("answers: expected a list of {question, rating, confidence}")
    answers = [
        {name: value for name, value in each.items() if not is_missing(value)} for each in given
    ]
    if len({str(each.get("question")) for each in answers}) < len(answers):
        raise ValueError("answers: each needs a question number of its own")
    return answers
