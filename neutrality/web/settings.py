"""Settings of the HTTP server."""

from pydantic import Field

from streams.settings import BaseGroup


class WebSettings(BaseGroup):
    host: str = "127.0.0.1"
    """The address to listen on."""
    port: int = Field(default=8350, ge=0, le=65535)
    """The port of the page, the API, `/metrics` and the health checks."""
