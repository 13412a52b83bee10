"""How words and figures are written, in the table and in the report."""

from dataclasses import dataclass
from math import fsum

from agents.statistics import Estimate, Label
from agents.text.translations import say
from neutrality.reports.dataset import Dataset
from schemas.levels import Language

_GERMAN_MARKS = str.maketrans(",.", ".,")


@dataclass(frozen=True)
class Wording:
    language: Language

    def say(self, key: str, *values: object) -> str:
        return say(self.language, f"report_{key.replace(' ', '_')}", *values)

    def format(self, value: float | None, spec: str) -> str:
        if value is None:
            return "–"
        written = format(value, spec)
        return written.translate(_GERMAN_MARKS) if self.language == "de" else written

    def number(self, value: float | None) -> str:
        return self.format(value, "z.3f" if abs(value or 0) < 100 else ",.0f")

    def count(self, value: float | None) -> str:
        return self.format(value, "z,.0f")

    def money(self, usd: float | None) -> str:
        return self.format(usd, ".2g" if 0 < (usd or 0) < 0.1 else ",.2f")

    def of(self, whole: int, share: float | None) -> str:
        """How many of 100, or of 1,000. Rounding makes no "none" or "all" of what is neither."""
        if share is None:
            return "–"
        part = whole * share
        to_an_end = min(abs(part), whole - abs(part))
        decimals = 0 if to_an_end > 0.5 or to_an_end < 1e-9 else 1 if to_an_end > 0.05 else 3
        return self.format(part, f"z,.{decimals}f")

    def interval(self, estimate: Estimate) -> str:
        if estimate.low is None:
            return ""
        between = "; " if self.language == "de" else ", "
        return f"[{self.number(estimate.low)}{between}{self.number(estimate.high)}]"

    def span(self, whole: int, estimate: Estimate) -> str:
        if estimate.low is None:
            return ""
        return self.say("span", self.of(whole, estimate.low), self.of(whole, estimate.high))

    def label(self, value: Label | None) -> str:
        return value if isinstance(value, str) else self.format(value and round(value, 2), "g")

    def basis(self, dataset: Dataset) -> str:
        """What the figures are figures of."""
        rows = self.count(len(dataset.items))
        if dataset.weight is None:
            return self.say("unweighted", rows)
        total = self.count(fsum(item.weight for item in dataset.items))
        return self.say("weighted", dataset.weight, rows, total)
