"""Settings of the shadow."""

from typing import Literal, Self

from pydantic import Field, model_validator

from agents.rating.settings import RatingSettings
from agents.scoring.settings import ScoringSettings


class ShadowSettings(RatingSettings, ScoringSettings):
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
