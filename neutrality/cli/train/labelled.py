"""Reads labelled texts for `neutrality train`, and shows how each method did."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic_core import to_json
from rich.table import Table

from agents.rating.builtin.training import FOLDS, Example, Trained
from agents.statistics import Confusion, measure
from neutrality.cli.tables import table
from neutrality.files.ids import id_column
from neutrality.files.objects import HEADER_HINTS, learning_object
from neutrality.files.problems import Problems
from neutrality.files.row import Row, column_key, list_columns
from neutrality.files.rows import read_rows
from schemas.enriched import MIN_TEXT_CHARS, TEXT_KINDS
from schemas.errors import UserError
from schemas.incoming import LearningObject
from schemas.levels import ALERT_LEVEL, read_level

_LABEL_COLUMNS = ("level", "intended_level", "label")
_GROUP_COLUMNS = ("doc", "pair", "topic")
_NAMED_LEVELS = {"slanted": ALERT_LEVEL, "neutral": 4}


class LabelledTexts:
    def __init__(self, label: str | None, group: str | None) -> None:
        self._label, self._group = label, group
        self._group_of_text: dict[str, str] = {}
        self.examples: list[Example] = []
        self.left_out = Counter[str]()

    def read(self, path: Path, problems: Problems) -> None:
        named = [column for column in (self._label, self._group) if column]
        labelled, last = False, None
        for last in read_rows(path, problems, columns=named, hints=HEADER_HINTS):
            with problems.at(last):
                labelled |= self._add(last, problems)
        if last and not labelled:
            raise UserError(
                f"{path} has no text with a label: name the labels' column with --label. Its "
                f"columns are: {list_columns(last.fields)}."
            )

    def _add(self, row: Row, problems: Problems) -> bool:
        """Whether the row has a label."""
        fields = row.fields if id_column(row) else row.fields | {"id": str(row.line)}
        if self._label:  # its values need not be scores, even if its name says so
            fields = {
                name: value for name, value in fields.items() if name != column_key(self._label)
            }
        found = learning_object(row._replace(fields=fields), problems, needs_score=not self._label)
        if not isinstance(found, LearningObject) or (level := self._level(row, found)) is None:
            self.left_out["no label"] += 1
            return False
        texts = [text for kind in TEXT_KINDS if len(text := getattr(found, kind)) >= MIN_TEXT_CHARS]
        if level == ALERT_LEVEL + 1:
            self.left_out["level 3, which is neither slanted nor neutral"] += 1
        elif not texts:
            self.left_out[f"no text of {MIN_TEXT_CHARS} characters"] += 1
        else:
            group = _first(row, [self._group] if self._group else _GROUP_COLUMNS) or texts[0]
            # A copy in another group would be tested on weights that have seen it.
            group = self._group_of_text.setdefault(texts[0], str(group))
            self.examples += [
                Example(found.id, text, level <= ALERT_LEVEL, group)
                for text in dict.fromkeys(texts)
            ]
        return True

    def _level(self, row: Row, found: LearningObject) -> int | None:
        if self._label:
            label = row.get(self._label)
        elif found.editorial_score is not None or row.has("rule"):  # `level` is then the rater's
            return found.editorial_score
        else:
            label = _first(row, _LABEL_COLUMNS)
        if label is None:
            return None
        return _NAMED_LEVELS.get(str(label).strip().lower()) or read_level(label)


def _first(row: Row, columns: Sequence[str]) -> object:
    return next((value for value in map(row.get, columns) if value is not None), None)


def report(trained: dict[str, Trained]) -> Table:
    rows = []
    for method, result in trained.items():
        pairs = zip(map(_name, result.slanted), map(_name, result.margins > 0), strict=True)
        f1 = measure(Confusion.from_pairs(pairs), ["f1_macro"])["f1_macro"]
        shares = (f"{result.recall:.1%}", f"{result.false_alerts:.1%}")
        rows.append([method, *shares, f"{f1:.3f}", f"{result.auc:.3f}"])
    slanted = next(iter(trained.values())).slanted
    title = f"{len(slanted):,} texts, {slanted.sum():,} slanted, {FOLDS}-fold cross-validation"
    return table(title, ["method", "caught", "false alerts", "macro F1", "AUC"], rows)


def predictions(examples: Sequence[Example], trained: dict[str, Trained]) -> Iterator[bytes]:
    """JSON Lines for `neutrality evaluate`."""
    for at, example in enumerate(examples):
        methods = {method: _name(result.margins[at] > 0) for method, result in trained.items()}
        yield to_json({"id": example.id, "gold": _name(example.slanted), **methods}) + b"\n"


def _name(slanted: object) -> str:
    return "slanted" if slanted else "neutral"
