"""All settings, read from flags, the environment and `.env`, in that order."""

from typing import Any, Literal, Self

from pydantic import Field, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from agents.alerting.settings import AlertingSettings
from agents.edu_sharing.settings import SyncSettings
from agents.enrichment.settings import EnrichmentSettings
from agents.evaluation.settings import EvaluationSettings
from agents.rating.settings import RatingSettings
from agents.scoring.settings import ScoringSettings
from neutrality.web.settings import WebSettings
from schemas.errors import UserError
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
    shadow_model: str = ""
    """A model to try beside the live one, on the same server."""
    shadow_protocol: Literal["compact", "study"] | None = None
    """A protocol to try beside the live one."""
    shadow_rule: str = ""
    """A rule to try beside the live one. Alone, it costs no model call."""
    shadow_share: float = Field(default=0.1, gt=0, le=1)
    """The share of the objects that the shadow scores."""

    @model_validator(mode="after")
    def _check_shadow(self) -> Self:
        if (self.shadow_model or self.shadow_protocol) and not self.uses_model:
            raise ValueError("a shadow model needs OPENAI_API_KEY or OPENAI_BASE_URL")
        return self

    @property
    def has_shadow(self) -> bool:
        return bool(self.shadow_model or self.shadow_protocol or self.shadow_rule)

    @property
    def local_url(self) -> str:
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"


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
