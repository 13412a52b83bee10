"""The rubric: 24 questions in 12 aspects."""

from decimal import Decimal
from typing import Annotated, Self

from pydantic import Field, model_validator

from schemas.base import Model
from schemas.levels import Language
from schemas.rated import QUESTION_NUMBERS, QuestionNumber


class Aspect(Model):
    key: str
    """Names the aspect in scores and rules. It does not change with the wording."""
    name: str
    name_en: str = ""

    def name_in(self, language: Language) -> str:
        return self.name_en if language == "en" and self.name_en else self.name


class Question(Model):
    """Worded so that agreement, a rating of 4, speaks for neutrality."""

    number: QuestionNumber
    text: str
    """German, as the model is asked."""
    text_en: str = ""
    aspect: str
    """The key of its aspect."""
    weight: Annotated[Decimal, Field(gt=0)]

    def text_in(self, language: Language) -> str:
        return self.text_en if language == "en" and self.text_en else self.text


class Rubric(Model):
    aspects: tuple[Aspect, ...]
    questions: tuple[Question, ...]

    @model_validator(mode="after")
    def _check_questions(self) -> Self:
        if [each.number for each in self.questions] != list(QUESTION_NUMBERS):
            raise ValueError("the questions must be numbered 1 to 24, in order")
        if unknown := {each.aspect for each in self.questions} - {a.key for a in self.aspects}:
            raise ValueError(f"no aspect has the key {min(unknown)!r}")
        return self

    def question(self, number: int) -> Question:
        return self.questions[number - 1]
