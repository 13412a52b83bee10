"""Settings of the HTTP server."""

from typing import Annotated, Self

from pydantic import Field, IPvAnyNetwork, SecretStr, field_validator, model_validator
from pydantic_settings import NoDecode

from streams.settings import BaseGroup

_LEAST_TOKEN_CHARS = 16
_LEAST_PASSWORD_CHARS = 8


class WebSettings(BaseGroup):
    host: str = "127.0.0.1"
    """The address to listen on. Beyond loopback, evaluation needs a token and a sign-in."""
    port: int = Field(default=8350, ge=0, le=65535)
    """The port of the page, the API, `/metrics` and the health checks."""
    api_token: SecretStr | None = None
    """What clients of the API send as `Authorization: Bearer`. At least 16 characters."""
    editors: Annotated[dict[str, SecretStr], NoDecode] = {}
    """Who may sign in to the page, as `name:password name:password`."""
    proxy_header: str = Field(default="", pattern=r"^[A-Za-z0-9-]*$")
    """The header in which a proxy names the editor it has signed in, such as `X-Forwarded-User`."""
    trusted_proxies: Annotated[tuple[IPvAnyNetwork, ...], NoDecode] = ()
    """The addresses or networks from which that header is believed."""
    audit_size: int = Field(default=10, ge=1, le=100)
    """How many items the blind audit draws for each editor, each day."""

    @field_validator("api_token")
    @classmethod
    def _check_token(cls, token: SecretStr | None) -> SecretStr | None:
        if token is not None and len(token.get_secret_value()) < _LEAST_TOKEN_CHARS:
            raise ValueError(f"a token needs at least {_LEAST_TOKEN_CHARS} characters")
        return token

    @field_validator("editors", mode="before")
    @classmethod
    def _split_editors(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        editors: dict[str, str] = {}
        for entry in value.replace(",", " ").split():
            name, _, password = entry.partition(":")
            if not name or name in editors or len(password) < _LEAST_PASSWORD_CHARS:
                raise ValueError(
                    "write each editor once, as name:password, with a password of at least "
                    f"{_LEAST_PASSWORD_CHARS} characters and no space or comma"
                )
            editors[name] = password
        return editors

    @field_validator("trusted_proxies", mode="before")
    @classmethod
    def _split_proxies(cls, value: object) -> object:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check_proxy(self) -> Self:
        if bool(self.proxy_header) != bool(self.trusted_proxies):
            raise ValueError("set both NEUTRALITY_PROXY_HEADER and NEUTRALITY_TRUSTED_PROXIES")
        if any(network.prefixlen == 0 for network in self.trusted_proxies):
            raise ValueError("NEUTRALITY_TRUSTED_PROXIES must name the proxy, not every address")
        return self

    @property
    def has_sign_in(self) -> bool:
        return bool(self.editors or self.proxy_header)
