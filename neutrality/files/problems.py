"""Bad rows are reported and skipped, and the command fails at its end."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from neutrality.files.row import Place, Row
from neutrality.files.terminal import printable
from schemas.base import explain
from schemas.errors import BadInput, UserError

MOST_SHOWN = 200


class Problems:
    """Put `with Problems() as problems:` around a command's work, its output included.

    Each problem goes to stderr at once. Leaving the block raises UserError if there was one.
    """

    def __init__(self) -> None:
        self.count = 0

    def add(self, where: Row | Place, cause: str | ValueError | BadInput) -> None:
        self.count += 1
        if self.count <= MOST_SHOWN:
            place = where.place if isinstance(where, Row) else where
            reason = explain(cause) if isinstance(cause, ValueError) else cause
            print(printable(f"{place}: {reason}"), file=sys.stderr)

    @contextmanager
    def at(self, where: Row | Place) -> Iterator[None]:
        """A ValueError or BadInput ends the block and becomes a problem of this row."""
        try:
            yield
        except (ValueError, BadInput) as error:
            self.add(where, error)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if self.count and error_type is None:
            counted = "1 problem" if self.count == 1 else f"{self.count:,} problems"
            shown = "see above" if self.count <= MOST_SHOWN else f"the first {MOST_SHOWN} are above"
            raise UserError(f"{counted} ({shown}). All other rows were processed.")
