"""What the one reader does for the rows of an export."""

from pydantic_core import from_json

from neutrality.files.problems import Problems
from neutrality.files.row import Row
from neutrality.files.verdicts.columns import LISTS, parted, unguarded

_TELLING = frozenset({"caption", "queue", "decision", "decided_on", "audit_level", "earlier_pair"})
_OF_THE_PRESENT_TEXT = ("caption", "reason", "complete", "unread")


def is_export(row: Row) -> bool:
    """Also after someone has removed a few columns."""
    return "earlier_pair" in row.fields or len(row.fields.keys() & _TELLING) >= 3


def as_exported(row: Row) -> Row:
    """An export's table row with its texts and lists as they were. Any other row as it is."""
    if not row.in_table or not is_export(row):
        return row
    fields = {name: cell and unguarded(cell) for name, cell in row.fields.items()}
    lists = {name: parted(fields[name]) for name in LISTS if name in fields}
    return row._replace(fields=fields | lists)


def as_pair(row: Row, problems: Problems) -> Row:
    """The row with the rating that its editor saw, if the object has changed since the score.

    A score that someone has entered in the export is about the present text, and so it wins.
    """
    earlier = row.fields.get("earlier_pair")
    if earlier is None or row.get("editorial_score") is not None:
        return row
    try:
        pair = from_json(earlier) if isinstance(earlier, str) else earlier
    except ValueError:
        pair = None
    if not isinstance(pair, dict):
        problems.add(row, "earlier_pair: the cell is not as `export` wrote it")
        return row
    return row._replace(fields=row.fields | dict.fromkeys(_OF_THE_PRESENT_TEXT) | pair)
