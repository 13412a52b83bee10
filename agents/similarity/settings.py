"""Settings of grouping."""

from typing import Self

from pydantic import Field, model_validator

from agents.llm.settings import ServerKey, ServerUrl
from streams.settings import BaseGroup


class GroupingSettings(BaseGroup):
    copy_threshold: float = Field(default=0.8, gt=0, le=1)
    """The share of the shorter text that another must contain to be the same material."""
    embeddings_url: ServerUrl = ""
    """An OpenAI-compatible server for embeddings, such as `http://localhost:11434/v1`. Unset:
    vectors are lexical."""
    embeddings_model: str = ""
    """The model's name on that server."""
    embeddings_key: ServerKey = None
    """The key for that server. `OPENAI_API_KEY` is never sent to it."""

    @model_validator(mode="after")
    def _check_embeddings(self) -> Self:
        if bool(self.embeddings_url) != bool(self.embeddings_model):
            raise ValueError("set both NEUTRALITY_EMBEDDINGS_URL and NEUTRALITY_EMBEDDINGS_MODEL")
        return self
