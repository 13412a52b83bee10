"""The extraction process: `python -m agents.enrichment.extraction.worker EXTRACTOR SECONDS`.

It reads a line `[size, media type, charset]` and a body of that size, and answers with a line
that holds a size and a Page of that size, as JSON.
"""

import json
import logging
import os
import resource
import signal
import sys
import threading
import time
import warnings
from typing import cast

from agents.enrichment.page import Page
from agents.enrichment.settings import Extractor
from schemas.enriched import FetchOutcome

MAX_MEMORY_BYTES = 350_000_000


def serve(extractor: Extractor, seconds: float) -> None:
    from agents.enrichment.extraction.documents import extract  # slow, so after `_confine`

    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr  # a library's print must not end up in a reply
    while header := requests.readline():
        size, media_type, charset = json.loads(header)
        body = requests.read(size)
        # Unhandled, the signal ends the process even in the middle of a parser's C code.
        signal.setitimer(signal.ITIMER_REAL, seconds)
        try:
            page = extract(body, media_type, charset, extractor)
        except MemoryError:
            os._exit(1)
        except Exception:  # the parsers raise errors of all kinds on odd input
            page = Page(FetchOutcome.EXTRACTION_FAILED)
        signal.setitimer(signal.ITIMER_REAL, 0)
        reply = json.dumps(page).encode()
        replies.write(b"%d\n%b" % (len(reply), reply))
        replies.flush()


def _confine() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # the parent finishes its pages, then ends us
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, args=(os.getppid(),), daemon=True).start()
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    logging.disable()
    warnings.simplefilter("ignore")


def _exit_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(0)


if __name__ == "__main__":
    _confine()
    serve(cast(Extractor, sys.argv[1]), float(sys.argv[2]))
