"""All settings, read from flags, the environment and `.env`, in that order."""

from typing import TYPE_CHECKING, Any, Literal

from pydantic import ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from agents.registry import AGENTS
from neutrality.settings.web import WebSettings
from schemas.errors import UserError
from streams.settings import KafkaSettings

PREFIX = "NEUTRALITY_"

if TYPE_CHECKING:
    # mypy cannot read the registry. It needs a group here only if the commands use that group.
    from agents.alerting.settings import AlertingSettings
    from agents.edu_sharing.settings import SyncSettings
    from agents.enrichment.settings import EnrichmentSettings
    from agents.evaluation.settings import EvaluationSettings
    from agents.shadow.settings import ShadowSettings

    class AgentSettings(
        EnrichmentSettings, ShadowSettings, EvaluationSettings, AlertingSettings, SyncSettings
    ): ...

else:
    _groups = [agent.settings_class() for agent in AGENTS]
    _extended = {base for group in _groups for base in group.__mro__[1:]}

    class AgentSettings(*(group for group in _groups if group not in _extended)):
        pass


class Settings(KafkaSettings, AgentSettings, WebSettings, BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX,
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
    )

    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """The least level that is logged."""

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
