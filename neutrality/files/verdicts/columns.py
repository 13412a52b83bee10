"""An export's columns, and how a table's cells hold their values."""

import re
from typing import Any

Fields = dict[str, Any]
"""A row's values by column, as JSON Lines has them."""

COLUMNS = {
    "id": 14,
    "title": 45,
    "publisher": 22,
    "url": 30,
    "level": 8,
    "caption": 26,
    "complete": 12,
    "reason": 70,
    "queue": 11,
    "alert": 9,
    "decision": 11,
    "comment": 30,
    "decided_on": 14,
    "decided_at": 18,
    "disciplines": 22,
    "status": 10,
    "unread": 14,
    "value": 10,
    "description_level": 19,
    "full_text_level": 17,
    "rater": 26,
    "rule": 12,
    "scored_at": 18,
    "editorial_score": 17,
    "origin": 9,
    "rated_at": 18,
    "audit_score": 14,
    "audit_level": 14,
    "earlier_pair": 20,
}
"""In their order, each with its width in a sheet."""
TIMES = frozenset({"decided_at", "scored_at", "rated_at"})
LISTS = ("disciplines", "unread")

FORMULA_STARTS = "=+-@"
# Also after a delimiter: a spreadsheet that expects commas misses a cell's quotation marks.
_CELL_START = r"(^\s*|[,;])"
_FORMULA = rf"""(?=['"]*[{re.escape(FORMULA_STARTS)}])"""
_UNGUARDED = re.compile(_CELL_START + _FORMULA)
_GUARDED = re.compile(f"{_CELL_START}'{_FORMULA}")


def guarded(text: str) -> str:
    """For CSV: with an apostrophe wherever a spreadsheet could see a formula begin."""
    return _UNGUARDED.sub(r"\1'", text) if _UNGUARDED.search(text) else text


def unguarded(text: str) -> str:
    return _GUARDED.sub(r"\1", text) if "'" in text else text


def joined(names: list[str]) -> str:
    return "; ".join(name.replace(";", ",") for name in names)


def parted(cell: str | None) -> list[str]:
    return [name.strip() for name in cell.split(";")] if cell else []
