"""Settings of the edu-sharing poller."""

from datetime import date
from typing import Self
from urllib.parse import urlsplit

from pydantic import Field, HttpUrl, SecretStr, field_validator, model_validator

from streams.settings import BaseGroup

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class SyncSettings(BaseGroup):
    sync_url: str = ""
    """The edu-sharing repository to poll, such as `https://redaktion.openeduhub.net`."""
    sync_user: str = ""
    """The user for Basic authentication. Unset: only public nodes are found."""
    sync_password: SecretStr = SecretStr("")
    """That user's password."""
    sync_token: SecretStr = SecretStr("")
    """A Bearer token, in place of a user."""
    sync_metadata_set: str = Field(default="mds_oeh", pattern=r"^[\w-]+$")
    """The metadata set whose query `ngsearch` is used."""
    sync_since: date | None = None
    """Nodes that were last changed before this day (UTC) are left out. Unset: all are published."""
    sync_seconds: float = Field(default=60, gt=0)
    """The pause between polls."""
    sync_page_size: int = Field(default=500, ge=10, le=2000)
    """Nodes per request."""
    sync_lookback_seconds: float = Field(default=600, ge=0)
    """How far each poll looks back, for nodes that reached the search index late."""
    sync_rescan_days: float = Field(default=7, ge=0)
    """How often all nodes are read again, for those that became visible unchanged. 0: never."""

    @field_validator("sync_url")
    @classmethod
    def _rest_root(cls, url: str) -> str:
        """People paste the host, the API's root or any page of the repository."""
        if not url:
            return url
        try:
            parts = urlsplit(str(HttpUrl(url)))
        except ValueError:
            raise ValueError("not an address like https://example.org") from None
        if "@" in parts.netloc:
            raise ValueError("give the user in NEUTRALITY_SYNC_USER, not in the address")
        prefix = parts.path.partition("/edu-sharing")[0].rstrip("/")
        return f"{parts.scheme}://{parts.netloc}{prefix}/edu-sharing/rest"

    @model_validator(mode="after")
    def _check_sync_credentials(self) -> Self:
        token, address = self.sync_token.get_secret_value(), urlsplit(self.sync_url)
        if bool(self.sync_user) != bool(self.sync_password.get_secret_value()):
            raise ValueError("set both NEUTRALITY_SYNC_USER and NEUTRALITY_SYNC_PASSWORD")
        if self.sync_user and token:
            raise ValueError("set NEUTRALITY_SYNC_USER or NEUTRALITY_SYNC_TOKEN, not both")
        if not all("!" <= char <= "~" for char in token):
            raise ValueError("NEUTRALITY_SYNC_TOKEN has a space or a character outside ASCII")
        in_the_clear = address.scheme == "http" and address.hostname not in _LOOPBACK
        if in_the_clear and (self.sync_user or token):
            raise ValueError("edu-sharing's credentials are sent only over https")
        return self
