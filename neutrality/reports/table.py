"""The results as plain text: a block for each method, and a row for each group."""

from collections.abc import Iterable, Iterator, Sequence

from agents.statistics import Estimate
from neutrality.files.terminal import printable
from neutrality.reports.comparison import Comparison
from neutrality.reports.cost import GAPS
from neutrality.reports.dataset import Dataset
from neutrality.reports.results import Options, Result
from neutrality.reports.wording import Wording
from schemas.levels import LOW_LEVEL

MOST_FLIPS = 20
_ENGLISH = Wording("en")
interval, label, number = _ENGLISH.interval, _ENGLISH.label, _ENGLISH.number


def table(dataset: Dataset, results: list[Result], options: Options) -> str:
    lines = [
        line
        for result in results[: len(dataset.methods)]
        for line in (*_block(dataset, result, options), "")
    ]
    return _text([*lines, *_groups(dataset, results), *_basis(dataset, options)])


def comparison_table(
    dataset: Dataset, results: list[Result], comparison: Comparison, options: Options
) -> str:
    lines = []
    for result, alone in zip(results[:2], comparison.only_in, strict=True):
        counts = f"{result.missing:,} missing, {alone:,} left out as not in the other file"
        lines += [f"{result.predicted}: {counts}", *_work(result, options)]
    lines += [
        "",
        f"Against {dataset.gold}: {len(dataset.items):,} items, {comparison.pairs:,} with both",
    ]
    rows = [
        (name, number(a), number(b), f"{gap.value:+z.3f}", interval(gap), verdict)
        for name, (a, b, gap, verdict) in comparison.differences.items()
        if gap.value is not None
    ]
    lines += _aligned([("metric", "A", "B", "B - A", "95% interval", "B is"), *rows])
    lines += _undefined({name: each.gap for name, each in comparison.differences.items()})
    lines += ["", *_flips(comparison), ""]
    return _text([*lines, *_groups(dataset, results), *_basis(dataset, options)])


def _text(lines: Iterable[str]) -> str:
    return "\n".join(printable(line).rstrip() for line in lines).rstrip()


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)) for row in rows]


def _figure(found: Estimate) -> str:
    return f"{number(found.value)} {interval(found)}".rstrip()


def _block(dataset: Dataset, result: Result, options: Options) -> Iterator[str]:
    yield f"{result.predicted} against {dataset.gold}: n = {result.n:,}, {result.missing:,} missing"
    yield f"  {'metric':<19}{'value':>8}  {'95% interval':<20}{'constant':>8}"
    figures = result.alert | result.metrics | {"coverage": result.coverage}
    for name, found in figures.items():
        if found.value is None:
            continue
        line = f"  {name:<19}{number(found.value):>8}  {interval(found):<20}"
        if (guess := result.baseline.get(name)) and guess.estimate.value is not None:
            line += f"{number(guess.estimate.value):>8}  always {label(guess.label)}"
        yield line
    yield from _undefined(figures)
    for reason in dict.fromkeys(each.reason for each in figures.values() if each.value is not None):
        if reason:
            yield f"  On the intervals: {reason}"
    gap = result.against_constant
    if gap.value is not None:
        yield (
            f"  Against the best constant guess: {result.verdict} "
            f"({result.main_metric} {gap.value:+z.3f} {interval(gap)}".rstrip()
            + ")"
        )
    if result.thresholds:
        rows = [
            (f"{at} or less", *map(_figure, each.values()))
            for at, each in result.thresholds.items()
        ]
        yield from _aligned([("threshold", *result.thresholds[0]), *rows])
    yield from _work(result, options)


def _undefined(figures: dict[str, Estimate]) -> Iterator[str]:
    undefined: dict[str | None, list[str]] = {}
    for name, found in figures.items():
        if found.value is None:
            undefined.setdefault(found.reason, []).append(name)
    for reason, names in undefined.items():
        yield f"  Undefined, since {reason}: {', '.join(names)}"


def _work(result: Result, options: Options) -> Iterator[str]:
    if result.hours is None:
        return
    if result.refused:
        yield f"  {_ENGLISH.say('refused', _ENGLISH.count(result.refused))}"
    usd, gap = result.cost
    cost = f"unknown, since {GAPS[gap]}" if gap else f"an estimated {_ENGLISH.money(usd)} USD"
    assumed = f"at {options.minutes:g} minutes an alert"
    yield f"  Per 1,000 items: {result.hours:.1f} hours of review, {assumed}"
    yield f"  The model's cost for them: {cost}"


def _groups(dataset: Dataset, results: list[Result]) -> Iterator[str]:
    count = len(dataset.methods)
    for method in range(count if dataset.by else 0):
        rows = [
            (
                str(each.group)[:40],
                f"{each.n:,}",
                f"{each.missing:,}",
                *map(_figure, found.values()),
            )
            for each in results[count + method :: count]
            for found in [each.key_figures]
        ]
        yield f"{dataset.methods[method]} by {dataset.by}"
        yield from _aligned([("group", "n", "missing", *results[method].key_figures), *rows])
        yield ""


def _flips(comparison: Comparison) -> Iterator[str]:
    flips = comparison.flips
    yield (
        f"Flipped: {len(flips):,}. The gold label confirms A on {comparison.right(0):,}, "
        f"and B on {comparison.right(1):,}."
    )
    for details, gold, predicted, _ in flips[:MOST_FLIPS]:
        yield f"  {details.id}, gold {label(gold)}: {' '.join(details.title.split())[:70]}"
        for run, given, reasons in zip("AB", predicted, details.reasons, strict=True):
            why = " ".join(word for reason in reasons for word in reason.text.split())
            yield f"    {run} {label(given)}: {why[:300] or 'no reason is recorded'}"
    if len(flips) > MOST_FLIPS:
        yield f"  ... and {len(flips) - MOST_FLIPS:,} more, which --json lists."


def _basis(dataset: Dataset, options: Options) -> Iterator[str]:
    if dataset.has_alerts:
        due = f"A gold label of {LOW_LEVEL} or less should."
        yield f"A level of {options.alert_level} or less raises an alert. {due}"
    yield _ENGLISH.basis(dataset)
    if dataset.from_queue:
        yield _ENGLISH.say("from_queue", _ENGLISH.count(dataset.from_queue))
    if dataset.repeated:
        yield _ENGLISH.say("repeated", _ENGLISH.count(dataset.repeated))
    if dataset.without_gold:
        yield f"Rows left out for want of a gold label: {dataset.without_gold:,}"
