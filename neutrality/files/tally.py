"""What a file command has done so far, on stderr."""

import sys
import time
from collections import Counter
from typing import Self


class Tally:
    """Counts rows by outcome. It keeps one line current on a terminal, and is terse in a log."""

    def __init__(self, verb: str) -> None:
        self._verb = verb
        self._outcomes = Counter[str]()
        self._live = sys.stderr.isatty()
        self._shown_at = time.monotonic()

    def count(self, outcome: str) -> None:
        self._outcomes[outcome] += 1
        if time.monotonic() - self._shown_at > (0.2 if self._live else 30):
            self._shown_at = time.monotonic()
            self._show(f"{self._verb} {self._outcomes.total():,} so far", end="\r")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if self._outcomes and error_type is not SystemExit:
            parts = (f"{outcome} {count:,}" for outcome, count in sorted(self._outcomes.items()))
            self._show(f"{self._verb} {self._outcomes.total():,}: {', '.join(parts)}.", end="\n")

    def _show(self, text: str, end: str) -> None:
        print(text, end=f"\x1b[K{end}" if self._live else "\n", file=sys.stderr, flush=True)
