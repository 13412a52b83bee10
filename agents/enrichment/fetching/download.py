"""Reads the body of a response, up to a cap."""

import re
import zlib
from collections.abc import AsyncIterator
from contextlib import ExitStack
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple

import httpx

from agents.enrichment.fetching.failure import FetchFailure
from schemas.enriched import FetchOutcome

_IN_MEMORY_BYTES = 200_000
"""A larger body waits for extraction in a temporary file, since hundreds may wait at once."""
_MAY_HOLD_TEXT = re.compile(r"^$|^text/|html|pdf|download$|octet-stream$")


class Download(NamedTuple):
    body: IO[bytes]
    """At its start. The receiver closes it."""
    media_type: str
    charset: str | None


async def read_body(response: httpx.Response, max_bytes: int) -> Download:
    """Raises FetchFailure, before the download where the headers tell enough."""
    media_type = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    if not _MAY_HOLD_TEXT.search(media_type):
        raise FetchFailure(FetchOutcome.UNSUPPORTED_TYPE, media_type[:100])
    if int(response.headers.get("Content-Length", 0)) > max_bytes:
        raise FetchFailure(FetchOutcome.TOO_LARGE)
    with ExitStack() as on_failure:
        body = on_failure.enter_context(SpooledTemporaryFile(_IN_MEMORY_BYTES))
        async for chunk in _decoded(response):
            body.write(chunk)
            if max(body.tell(), response.num_bytes_downloaded) > max_bytes:
                raise FetchFailure(FetchOutcome.TOO_LARGE)
        body.seek(0)
        on_failure.pop_all()
    return Download(body, media_type, response.charset_encoding)


async def _decoded(response: httpx.Response) -> AsyncIterator[bytes]:
    """Unpacks in small steps. httpx would unpack each chunk whole, however large that gets."""
    encoding = response.headers.get("Content-Encoding", "").lower()
    if encoding in ("", "identity", "none", "utf-8"):
        async for chunk in response.aiter_raw():
            yield chunk
        return
    unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32)  # gzip or zlib, by the header
    try:
        async for chunk in response.aiter_raw():
            yield unpacker.decompress(chunk, _IN_MEMORY_BYTES)
            while not unpacker.eof and (
                more := unpacker.decompress(unpacker.unconsumed_tail, _IN_MEMORY_BYTES)
            ):
                yield more
    except zlib.error as error:
        raise FetchFailure(FetchOutcome.BAD_RESPONSE, "cannot be unpacked") from error
    if not unpacker.eof:
        raise FetchFailure(FetchOutcome.BAD_RESPONSE, "cut off", passing=True)
