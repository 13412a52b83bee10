"""Runs extraction in other processes: parsers are slow, and some pages make them hang or crash."""

import asyncio
import json
import signal
import sys
from asyncio.subprocess import PIPE, Process
from contextlib import suppress

import structlog
from pydantic import TypeAdapter

from agents.enrichment.fetching.download import Download
from agents.enrichment.metrics import EXTRACTION_SECONDS
from agents.enrichment.page import Page
from agents.enrichment.settings import EnrichmentSettings
from schemas.enriched import FetchOutcome

_PAGES_PER_PROCESS = 1000
"""Then it is replaced, since the parsers' caches only grow."""
_PAGE = TypeAdapter(Page)

log = structlog.get_logger()


class Pool:
    def __init__(self, settings: EnrichmentSettings) -> None:
        # Last in, first out: a further process starts only once the others are busy.
        self._idle: asyncio.LifoQueue[_Worker] = asyncio.LifoQueue(settings.extraction_processes)
        while not self._idle.full():
            self._idle.put_nowait(_Worker(settings))

    async def extract(self, download: Download) -> Page:
        worker = await self._idle.get()
        try:
            with EXTRACTION_SECONDS.time():
                return await worker.extract(download)
        finally:
            self._idle.put_nowait(worker)

    async def aclose(self) -> None:
        for _ in range(self._idle.maxsize):
            await (await self._idle.get()).stop()


class _Worker:
    """One process, started when it is first needed. `worker.py` describes the exchange."""

    def __init__(self, settings: EnrichmentSettings) -> None:
        self._settings = settings
        self._process: Process | None = None
        self._pages = 0

    async def extract(self, download: Download) -> Page:
        process = await self._running()
        try:
            return await self._exchange(process, download)
        except (asyncio.IncompleteReadError, ConnectionError):
            status = await process.wait()
            log.warning("extraction ended its process", status=status)
            if status == -signal.SIGALRM:
                return Page(FetchOutcome.EXTRACTION_TIMEOUT)
            return Page(FetchOutcome.EXTRACTION_FAILED)
        except BaseException:
            await self.stop()  # or the next page would get this one's reply
            raise

    async def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate()

    async def _running(self) -> Process:
        if self._process and self._process.returncode is None and self._pages < _PAGES_PER_PROCESS:
            return self._process
        await self.stop()
        self._pages = 0
        self._process = await asyncio.create_subprocess_exec(
            sys.executable,
            "-P",  # an `agents` folder in the working directory must not replace ours
            "-m",
            "agents.enrichment.extraction.worker",
            self._settings.extractor,
            str(self._settings.extraction_seconds),
            stdin=PIPE,
            stdout=PIPE,
            start_new_session=True,  # out of reach of the terminal's Ctrl-C
        )
        return self._process

    async def _exchange(self, process: Process, download: Download) -> Page:
        assert process.stdin and process.stdout
        self._pages += 1
        body = download.body.read()
        header = json.dumps([len(body), download.media_type, download.charset])
        process.stdin.write(f"{header}\n".encode() + body)
        size = int(await process.stdout.readuntil())
        return _PAGE.validate_json(await process.stdout.readexactly(size))
