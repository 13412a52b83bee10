"""Why a fetch failed. The libraries' errors are translated here."""

import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager

import aiohttp
import httpx

from agents.enrichment.fetching.addresses import RefusedAddress
from schemas.enriched import FetchOutcome
from schemas.errors import NeutralityError


class FetchFailure(NeutralityError):
    """Becomes the object's fetch outcome, and never a dead letter."""

    def __init__(self, outcome: FetchOutcome, cause: str = "", *, passing: bool = False) -> None:
        super().__init__(outcome, cause)
        self.outcome = outcome
        self.cause = cause
        self.passing = passing
        """Whether another try may succeed."""


def status_failure(status: int) -> FetchFailure:
    cause = f"status {status}"
    if status == 429:
        return FetchFailure(FetchOutcome.RATE_LIMITED, cause, passing=True)
    if status == 408 or status >= 500:
        return FetchFailure(FetchOutcome.SERVER_ERROR, cause, passing=True)
    if status in (404, 410):
        return FetchFailure(FetchOutcome.NOT_FOUND, cause)
    if status in (401, 402, 403, 451):
        return FetchFailure(FetchOutcome.FORBIDDEN, cause)
    return FetchFailure(FetchOutcome.BAD_RESPONSE, cause)


@contextmanager
def translated_errors() -> Iterator[None]:
    try:
        yield
    except (httpx.InvalidURL, httpx.RemoteProtocolError) as error:
        # httpx parses each Location, even if it is not to follow it.
        raise FetchFailure(FetchOutcome.BAD_REDIRECT, "malformed Location") from error
    except (httpx.HTTPError, aiohttp.ClientError, TimeoutError) as error:
        raise _translate(error) from error
    except ValueError as error:
        raise FetchFailure(FetchOutcome.BAD_RESPONSE, "malformed header") from error


def _translate(error: Exception) -> FetchFailure:
    cause: BaseException | None = error
    while cause:
        name = type(cause).__name__  # the message may repeat a URL with a password in it
        match cause:
            case RefusedAddress():
                return FetchFailure(FetchOutcome.REFUSED_ADDRESS)
            case TimeoutError() | httpx.TimeoutException():
                return FetchFailure(FetchOutcome.TIMEOUT, name, passing=True)
            case socket.gaierror(errno=code):
                return FetchFailure(FetchOutcome.UNKNOWN_HOST, passing=code == socket.EAI_AGAIN)
            case ssl.SSLError():
                return FetchFailure(FetchOutcome.TLS_ERROR, name)
            case httpx.UnsupportedProtocol():
                return FetchFailure(FetchOutcome.INVALID_URL, name)
            case aiohttp.ClientResponseError():
                return FetchFailure(FetchOutcome.BAD_RESPONSE, "not HTTP")
        cause = cause.__cause__
    return FetchFailure(FetchOutcome.CONNECTION_FAILED, name, passing=True)
