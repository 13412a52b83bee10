"""Calls an OpenAI-compatible server, and translates its errors to those of `errors.py`.

Importing this module takes a while, so import it only where a model is used.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import TypeVar

import aiohttp
import httpx2
import openai
from pydantic import BaseModel, SecretStr, ValidationError

from agents.llm.error_replies import translate
from agents.llm.errors import TimedOut, Unreachable
from schemas.errors import Fault
from streams.retry import retry_after

Reply = TypeVar("Reply", bound=BaseModel)

OPENAI_URL = "https://api.openai.com/v1"


@dataclass(frozen=True)
class ModelClient:
    _client: openai.AsyncOpenAI
    _url: str
    _key: SecretStr | None

    async def post(self, path: str, body: bytes, reply: type[Reply], timeout: float) -> Reply:
        """Make one call, with no retry. Raises Outage, Fault or Filtered."""
        try:
            async with asyncio.timeout(timeout):
                # The typed `create()` would walk the prompt and the schema anew for each call.
                response = await self._client.post(
                    self._url + path, cast_to=httpx2.Response, content=body
                )
            return reply.model_validate_json(response.content)
        except TimeoutError:
            raise TimedOut(f"the model server gave no reply within {timeout:g} s") from None
        except openai.APIStatusError as error:
            raise self._translate(error.response) from None
        except (openai.APIConnectionError, aiohttp.ClientError) as error:
            raise _connection_problem(error) from None
        except ValidationError:
            raise self._translate(response) from None

    def _translate(self, response: httpx2.Response) -> Exception:
        wait = retry_after(response.headers)
        return translate(response.status_code, response.text, wait, self._key)


def _connection_problem(error: BaseException) -> Exception:
    # The transport reports every such problem as a time-out, with the real one as its cause.
    while not isinstance(error, aiohttp.ClientError) and error.__cause__:
        error = error.__cause__
    if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
        return Unreachable(f"the model server cannot be reached: {error}")
    return Fault(f"the connection to the model server broke: {type(error).__name__}")


@asynccontextmanager
async def open_model_client(url: str, key: SecretStr | None) -> AsyncIterator[ModelClient]:
    """A client for `url`, or for OpenAI if that is empty. Pass only a key that was set for it."""
    # httpx's own pool spends more CPU on a call the more calls are in flight.
    transport = openai.DefaultAioHttpClient(
        follow_redirects=False, limits=httpx2.Limits(max_connections=4096, keepalive_expiry=4)
    )
    url = url.rstrip("/") or OPENAI_URL
    secret = key.get_secret_value() if key else "none"
    async with openai.AsyncOpenAI(
        # The client would take any of these three from the environment.
        base_url=url,
        api_key=secret,
        default_headers={"Authorization": f"Bearer {secret}"},
        max_retries=0,
        timeout=httpx2.Timeout(None, connect=10),
        http_client=transport,
    ) as client:
        yield ModelClient(client, url, key)
