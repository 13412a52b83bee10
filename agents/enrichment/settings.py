"""Settings of enrichment."""

import re
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Annotated, Literal

from pydantic import Field, field_validator
from pydantic_settings import NoDecode

from streams.settings import BaseGroup

Extractor = Literal["auto", "goose3"]
Allowed = IPv4Network | IPv6Network | str
"""A network, or a host's name."""

_HOST_NAME = re.compile(r"([\w-]+\.)*[a-z][\w-]*")


class EnrichmentSettings(BaseGroup):
    fetch: bool = True
    """Whether to fetch the page of an object that comes without its full text."""
    fetch_allow: Annotated[tuple[Allowed, ...], NoDecode] = ()
    """Private hosts or networks that may be fetched, such as `wiki.intern,10.1.0.0/16`."""
    fetch_contact: str = Field(default="", pattern=r"^[ -~]*$")
    """A URL or mail address for the user agent, so that a site's owner can reach you."""
    fetch_seconds: float = Field(default=20, gt=0)
    """The deadline for one page, over all redirects and tries. Half of it in silence ends a try."""
    fetch_max_bytes: int = Field(default=20_000_000, ge=1)
    """The largest download, after decompression."""
    fetch_per_host: int = Field(default=4, ge=1)
    """Requests that one worker sends to one host at once."""
    fetch_wait_seconds: float = Field(default=60, ge=0)
    """The longest `Retry-After` that is waited out, and the queue at which a host is too slow."""
    extractor: Extractor = "auto"
    """`auto`: trafilatura, then goose3 where that text is short or junk. `goose3`: as the study."""
    extraction_processes: int = Field(default=2, ge=1)
    """The most processes that extract text for one worker."""
    extraction_seconds: float = Field(default=20, gt=0)
    """How long the extraction of one page or PDF may take."""
    enrichment_concurrency: int = Field(default=256, ge=1)
    """Objects that one worker enriches at once."""

    @field_validator("fetch_allow", mode="before")
    @classmethod
    def _read_allowed(cls, value: object) -> object:
        entries = value.replace(",", " ").split() if isinstance(value, str) else value
        if not isinstance(entries, list | tuple):
            return entries
        return tuple(_host_or_network(str(entry).lower()) for entry in entries)


def _host_or_network(entry: str) -> Allowed:
    if _HOST_NAME.fullmatch(entry):
        return entry
    try:
        return ip_network(entry.strip("[]"), strict=False)
    except ValueError:
        raise ValueError(
            "each entry must be a host name, an address or a network, with no scheme or port"
        ) from None
