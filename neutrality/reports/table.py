"""The results as plain text: a block for each method and group."""

from collections.abc import Iterator

from neutrality.files.terminal import printable
from neutrality.reports.dataset import Dataset
from neutrality.reports.results import Result
from neutrality.reports.wording import interval, label, number


def table(dataset: Dataset, results: list[Result]) -> str:
    lines = [line for result in results for line in (*_block(dataset, result), "")]
    if dataset.without_gold:
        lines.append(f"Rows left out for want of a gold label: {dataset.without_gold:,}")
    return "\n".join(printable(line).rstrip() for line in lines).rstrip()


def _block(dataset: Dataset, result: Result) -> Iterator[str]:
    group = "" if result.group is None else f", {dataset.by} = {result.group}"
    counts = f"n = {result.n:,}, {result.missing:,} missing"
    yield f"{result.predicted} against {dataset.gold}{group}: {counts}"
    yield f"  {'metric':<19}{'value':>8}  {'95% interval':<20}{'constant':>8}"
    undefined: dict[str | None, list[str]] = {}
    for name, found in (result.metrics | result.alert | {"coverage": result.coverage}).items():
        if found.value is None:
            undefined.setdefault(found.reason, []).append(name)
            continue
        line = f"  {name:<19}{number(found.value):>8}  {interval(found):<20}"
        if (guess := result.baseline.get(name)) and guess.estimate.value is not None:
            line += f"{number(guess.estimate.value):>8}  always {label(guess.label)}"
        yield line
    for reason, names in undefined.items():
        yield f"  Undefined, since {reason}: {', '.join(names)}"
    gap = result.against_constant
    if gap.value is not None:
        yield (
            f"  Against the best constant guess: {result.verdict} "
            f"({result.main_metric} {gap.value:+z.3f} {interval(gap)}".rstrip()
            + ")"
        )
