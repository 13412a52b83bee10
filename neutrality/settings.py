"""All settings, read from flags, the environment and `.env`, in that order."""

from typing import Any, Literal

from pydantic import ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from agents.alerting.settings import AlertingSettings
from agents.enrichment.settings import EnrichmentSettings
from agents.evaluation.settings import EvaluationSettings
from agents.rating.settings import RatingSettings
from agents.scoring.settings import ScoringSettings
from neutrality.sync.settings import SyncSettings
from neutrality.web.settings import WebSettings
from streams.errors import UserError
from streams.settings import KafkaSettings

PREFIX = "NEUTRALITY_"


class Settings(
    KafkaSettings,
    EnrichmentSettings,
    RatingSettings,
    ScoringSettings,
    EvaluationSettings,
    AlertingSettings,
    WebSettings,
    SyncSettings,
    BaseSettings,
):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX,
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
    )

    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """The least level that is logged."""


def variable(field: str) -> str:
    """The environment variable that sets a field."""
    known = Settings.model_fields.get(field)
    if known is None:
        return field
    return str(known.validation_alias or PREFIX + field.upper())


def load_settings(**flags: Any) -> Settings:
    """Flags that are None were not given. Raises UserError, which never repeats a value."""
    try:
        return Settings(**{name: value for name, value in flags.items() if value is not None})
    except SettingsError as error:
        raise UserError(f"A setting is not valid JSON: {error}.") from error
    except ValidationError as error:
        problem = error.errors()[0]
        where = f"{variable(str(problem['loc'][0]))}: " if problem["loc"] else ""
        message = problem["msg"].removeprefix("Value error, ").rstrip(".")
        raise UserError(f"{where}{message}.") from error
