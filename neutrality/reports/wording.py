"""How figures are written, in the table and in the report."""

from agents.statistics import Estimate, Label


def number(value: float | None) -> str:
    if value is None:
        return "–"
    return f"{value:z.3f}" if abs(value) < 100 else f"{value:,.0f}"


def interval(estimate: Estimate) -> str:
    return "" if estimate.low is None else f"[{number(estimate.low)}, {number(estimate.high)}]"


def label(value: Label | None) -> str:
    return value if isinstance(value, str) else "–" if value is None else f"{round(value, 2):g}"
