"""What editors read, on the page and in alerts, in both languages."""

import tomllib
from importlib.resources import files

from schemas.levels import Language

PHRASES: dict[str, dict[Language, str]] = tomllib.loads(
    files(__package__).joinpath("translations.toml").read_text("utf-8")
)


def say(language: Language, key: str, *values: object) -> str:
    return PHRASES[key][language].format(*values)
