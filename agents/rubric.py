"""Loads the rubric, for the prompts, the scoring rules and the page."""

import tomllib
from functools import cache
from pathlib import Path

from schemas.base import explain
from schemas.errors import UserError
from schemas.rubric import Rubric

SHIPPED = Path(__file__).with_name("rubric.toml")


@cache
def load_rubric(path: Path | None = None) -> Rubric:
    """The rubric in this file, or the shipped one. Raises UserError."""
    path = path or SHIPPED
    try:
        return Rubric.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except OSError as error:
        raise UserError(f"Cannot read the rubric {path}: {error.strerror}.") from error
    except ValueError as error:
        raise UserError(f"{path} is not a rubric: {explain(error)}.") from error
