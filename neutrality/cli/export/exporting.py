"""Chooses the store's verdicts, and writes them."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from unicodedata import normalize

from agents.evaluation import reader
from neutrality.files.verdicts.building import row_of
from neutrality.files.verdicts.columns import TIMES, Fields
from neutrality.files.verdicts.writing import open_export
from schemas.errors import UserError
from schemas.levels import Language


@dataclass(frozen=True)
class Filters:
    """A row must pass each filter that is set, with any one of its values."""

    queues: Sequence[str] = ()
    max_level: int | None = None
    disciplines: Sequence[str] = ()
    publishers: Sequence[str] = ()
    since: date | None = None
    reviewed: bool = False
    origins: Sequence[str] = ()

    def let_pass(self, row: Fields) -> bool:
        level, pair = row["level"], row["earlier_pair"] or row
        return (
            (not self.queues or row["queue"] in self.queues)
            and (self.max_level is None or (level is not None and level <= self.max_level))
            and (not self.disciplines or _share_a_name(self.disciplines, row["disciplines"]))
            and (not self.publishers or _share_a_name(self.publishers, [row["publisher"] or ""]))
            and (not self.since or _last_change(row) >= self.since.isoformat())
            and (not self.reviewed or pair["editorial_score"] is not None)
            and (not self.origins or pair["origin"] in self.origins)
        )


def export_store(store: Path, out: Path, filters: Filters, language: Language) -> None:
    """Raises UserError."""
    with reader.reading_at(store) as db:
        if not (total := reader.count_verdicts(db)):
            raise UserError(f"The store at {store} has no verdicts yet. Nothing was written.")
        with open_export(out, store) as export:
            if filters == Filters():
                export.check_room(total)
            for each in reader.all_exported(db):
                if filters.let_pass(row := row_of(each, language)):
                    export.add(row)
    if export.count < total:
        print(f"The filters left out {total - export.count:,} of {total:,}.", file=sys.stderr)


def _last_change(row: Fields) -> str:
    return max(row[name] or "" for name in TIMES)


def _share_a_name(wanted: Iterable[str], names: Iterable[str]) -> bool:
    return not set(map(_plain, wanted)).isdisjoint(map(_plain, names))


def _plain(name: str) -> str:
    return " ".join(normalize("NFC", name).casefold().split())
