"""Scoring rules: small JSON files with a name and a version."""

import hashlib
from bisect import bisect_left, bisect_right
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from agents.scoring.formulas import Calibrated, Mean, PointTable, RulePart
from schemas.base import explain
from schemas.errors import UserError
from schemas.levels import Level
from schemas.rated import Points, Rating

SHIPPED = {path.stem: path for path in sorted(Path(__file__).with_name("shipped").glob("*.json"))}
MAX_RULE_BYTES = 10_000_000


class Rule(RulePart):
    format: Literal[1]
    """The version of the file's layout."""
    name: str = Field(pattern=r"^[\w.-]{1,60}$")
    version: int = Field(ge=1)
    description: str = ""
    min_confidence: Points = 3
    """An answer counts from this confidence up."""
    formula: Mean | PointTable | Calibrated = Field(discriminator="kind")
    steps: tuple[float, float, float, float, float] = (0.5, 1.5, 2.5, 3.5, 4.5)
    """The values that part the six levels."""
    on_a_step: Literal["lower", "higher"] = "lower"
    """The level that a value gets if it equals a step."""
    without_evidence: Literal["insufficient_evidence", "zero"] = "insufficient_evidence"
    addressing_the_rater: Level = 5
    """The highest value of a text that speaks to the automatic rater."""

    @model_validator(mode="after")
    def _check_steps(self) -> Self:
        if list(self.steps) != sorted(self.steps):
            raise ValueError("`steps` must rise")
        return self

    @property
    def needs_answers(self) -> bool:
        """Whether the overall level, which is all that the built-in rater gives, is not enough."""
        return self.formula.needs_answers

    @cached_property
    def label(self) -> str:
        """The name on a score. An operator's rule adds a checksum, so that an edit shows."""
        label = f"{self.name}@{self.version}"
        if self.name in SHIPPED and self == load_rule(self.name):
            return label
        content = self.model_dump_json(exclude={"description"}, exclude_defaults=True)
        return f"{label}+{hashlib.sha256(content.encode()).hexdigest()[:6]}"

    def ceiling(self, rating: Rating) -> int:
        """The highest value. A rater may have obeyed a text that speaks to it."""
        addressed = any(finding.kind == "addresses_rater" for finding in rating.findings)
        return self.addressing_the_rater if addressed else 5

    def level(self, value: float) -> int:
        return (bisect_left if self.on_a_step == "lower" else bisect_right)(self.steps, value)


def load_rule(name_or_path: str) -> Rule:
    """A shipped rule, or the rule in a file. Raises UserError."""
    path = SHIPPED.get(name_or_path) or Path(name_or_path)
    try:
        if path.stat().st_size > MAX_RULE_BYTES:
            raise ValueError(f"it is larger than {MAX_RULE_BYTES:,} bytes")
        return Rule.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UserError(
            f"{name_or_path!r} is neither a shipped rule ({', '.join(SHIPPED)}) nor a file that "
            f"can be read: {error.strerror}."
        ) from error
    except ValueError as error:
        raise UserError(f"{path} is not a rule file: {explain(error)}.") from error


def load_rule_for_rater(name_or_path: str, uses_model: bool) -> Rule:
    """Like `load_rule`, but refuses a rule that the rater's output cannot satisfy."""
    rule = load_rule(name_or_path)
    if rule.needs_answers and not uses_model:
        raise UserError(
            f"The rule {rule.name} needs the 24 answers, which the built-in rater does not give: "
            "set OPENAI_API_KEY or OPENAI_BASE_URL, or use the default rule."
        )
    return rule


def save_rule(rule: Rule, path: Path) -> None:
    """Raises UserError."""
    try:
        path.write_text(rule.model_dump_json(indent=2) + "\n", encoding="utf-8")
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from error
