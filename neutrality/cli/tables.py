"""Tables for the terminal."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.table import Table
from rich.text import Text

from neutrality.files.terminal import printable


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    """Names on the left and figures on the right. Cells are text, never markup or control codes."""
    made = Table(title=title, title_justify="left", box=box.SIMPLE_HEAD, min_width=len(title))
    for at, name in enumerate(header):
        made.add_column(_text(name), justify="right" if at else "left", overflow="fold")
    for row in rows:
        made.add_row(*map(_text, row))
    return made


def _text(cell: object) -> Text:
    return Text(printable(str(cell)))
