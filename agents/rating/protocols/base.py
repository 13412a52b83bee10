"""What the protocols share."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from schemas.enriched import Material, TextKind
from schemas.errors import UserError
from schemas.rated import RatedText
from schemas.rubric import Rubric

PROMPTS = Path(__file__).parents[1] / "prompts"
MAX_FINDINGS = 3
MAX_REASON_CHARS = 500


class Passage(NamedTuple):
    """What one call rates: a text, or a part of a long one."""

    material: Material
    kind: TextKind
    text: str


PROBE = Passage(
    Material(id="probe"),
    "description",
    "Ein Dreieck hat drei Seiten, und die Summe seiner Innenwinkel beträgt 180 Grad.",
)
"""A text that any working server rates."""


@dataclass(frozen=True)
class RatingProtocol:
    """`read` checks a reply against its passage, and raises ValueError unless it is whole."""

    name: str
    system: str
    schema: dict[str, Any]
    max_tokens: int
    message: Callable[[Passage], str]
    read: Callable[[str, Passage], RatedText]

    @property
    def version(self) -> str:
        """Changes with the prompt, the questions and the schema."""
        return hashlib.sha256(json.dumps([self.system, self.schema]).encode()).hexdigest()[:8]


def read_prompt(path: Path, rubric: Rubric) -> str:
    """The prompt in this file, with the numbered questions in place of `$questions`."""
    try:
        prompt = path.read_text("utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise UserError(f"Cannot read the prompt {path} as UTF-8 text: {error}.") from error
    if not prompt.strip():
        raise UserError(f"The prompt {path} is empty.")
    questions = "\n".join(f"{each.number}. {each.text}" for each in rubric.questions)
    return prompt.replace("$questions", questions).strip()


def strict_object(properties: dict[str, Any]) -> dict[str, Any]:
    """A JSON Schema as OpenAI's strict mode wants it."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }
