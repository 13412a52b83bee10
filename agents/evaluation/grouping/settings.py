"""Settings of grouping."""

import re
from typing import Self

from pydantic import Field, HttpUrl, SecretStr, field_validator, model_validator

from streams.settings import BaseGroup


class GroupingSettings(BaseGroup):
    copy_threshold: float = Field(default=0.8, gt=0, le=1)
    """The share of the shorter text that another must contain to be the same material."""
    embeddings_url: str = ""
    """An OpenAI-compatible server for embeddings, such as `http://localhost:11434/v1`. Unset:
    vectors are lexical."""
    embeddings_model: str = ""
    """The model's name on that server."""
    embeddings_key: SecretStr | None = None
    """The key for that server. `OPENAI_API_KEY` is never sent to it."""

    @field_validator("embeddings_url")
    @classmethod
    def _check_embeddings_url(cls, text: str) -> str:
        if not text:
            return text
        url = HttpUrl(text)
        if url.username or url.password or url.query:
            raise ValueError("give no user or query here; a key is NEUTRALITY_EMBEDDINGS_KEY")
        return str(url).rstrip("/")

    @field_validator("embeddings_key")
    @classmethod
    def _check_embeddings_key(cls, key: SecretStr | None) -> SecretStr | None:
        if key and not re.fullmatch(r"[!-~]+", key.get_secret_value()):
            raise ValueError("the key holds white space, or a character that no key has")
        return key

    @model_validator(mode="after")
    def _check_embeddings(self) -> Self:
        if bool(self.embeddings_url) != bool(self.embeddings_model):
            raise ValueError("set both NEUTRALITY_EMBEDDINGS_URL and NEUTRALITY_EMBEDDINGS_MODEL")
        return self
