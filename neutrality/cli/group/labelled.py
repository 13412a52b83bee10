"""Reads labelled pairs, and reports how a threshold that is tuned on them holds up."""

from collections.abc import Iterable
from dataclasses import asdict

from rich.console import Console

from agents.enrichment.text.cleaning import clean
from agents.similarity.document import Document
from agents.similarity.settings import GroupingSettings
from agents.similarity.tuning import Outcome, Pair, Tuning, tune
from agents.statistics import Estimate
from neutrality.cli.group.source import PAIR_COLUMNS, criterion, with_vectors
from neutrality.cli.tables import table
from neutrality.files.output import write_line
from neutrality.files.problems import Problems
from neutrality.files.row import Row, read_flag


def tune_pairs(
    rows: Iterable[Row],
    problems: Problems,
    settings: GroupingSettings,
    precision: float,
    same_from: float,
    as_json: bool,
) -> None:
    pairs = []
    for row in rows:
        with problems.at(row):
            pairs.append(read_pair(row, same_from))
    texts = with_vectors([each for pair in pairs for each in pair[:2]], settings)
    pairs = [
        pair._replace(first=first, second=second)
        for pair, first, second in zip(pairs, texts[::2], texts[1::2], strict=True)
    ]
    tuning = tune(pairs, precision, settings.copy_threshold)
    if as_json:
        write_line(_as_json(tuning, settings, precision))
    else:
        _print(tuning, settings, precision)


def read_pair(row: Row, same_from: float) -> Pair:
    """Raises ValueError."""
    texts = []
    for column in PAIR_COLUMNS:
        text = row.fields.get(column)
        if not isinstance(text, str) or not text.strip():
            raise ValueError(f"{column} holds no text")
        texts.append(Document(description=clean(text)))
    if (label := row.get("label")) is not None:
        is_same = read_flag("label", label)
    elif (score := row.number("score")) is not None:
        is_same = score >= same_from
    else:
        raise ValueError("the pair has neither a label nor a score")
    return Pair(texts[0], texts[1], is_same, str(row.get("source") or ""))


def _as_json(tuning: Tuning, settings: GroupingSettings, precision: float) -> dict[str, object]:
    def outcome(of: Outcome) -> dict[str, object]:
        return asdict(of) | {"precision": of.precision._asdict(), "recall": of.recall._asdict()}

    return criterion(settings) | {
        "threshold": tuning.threshold,
        "least_precision": precision,
        "meets_criterion": tuning.meets_criterion,
        "tuned_on": outcome(tuning.tuned_on),
        "held_back": outcome(tuning.held_back),
        "present_threshold": settings.copy_threshold,
        "held_back_at_present": outcome(tuning.held_back_at_present),
        "candidate_recall": tuning.candidate_recall._asdict(),
    }


def _print(tuning: Tuning, settings: GroupingSettings, precision: float) -> None:
    outcomes = (tuning.tuned_on, tuning.held_back, tuning.held_back_at_present)
    thresholds = (tuning.threshold, tuning.threshold, settings.copy_threshold)
    rows = [
        ("Threshold", *(f"{each:.4f}" for each in thresholds)),
        ("Pairs", *(each.pairs for each in outcomes)),
        ("The same", *(each.same for each in outcomes)),
        ("Merged", *(each.merged for each in outcomes)),
        ("  wrongly", *(each.merged - each.rightly_merged for each in outcomes)),
        ("Precision", *(_share(each.precision) for each in outcomes)),
        ("Recall", *(_share(each.recall) for each in outcomes)),
    ]
    title = f"Same material, by {criterion(settings)['vectors']} vectors"
    Console().print(table(title, ("", "Tuned on", "Held back", "Held back, as set"), rows))
    if tuning.meets_criterion:
        print(f"The threshold has the highest recall with a precision of {precision:g} or more.")
    else:
        print(f"No threshold reaches a precision of {precision:g}. This one comes closest.")
    print(f"Recall of the candidates, held back: {_share(tuning.candidate_recall)}.")


def _share(found: Estimate) -> str:
    if found.value is None:
        return f"undefined: {found.reason}"
    return f"{found.value:.3f} ({found.low:.2f}-{found.high:.2f})"
