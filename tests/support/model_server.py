"""An OpenAI-compatible server that answers both rating protocols.

Markers in the text decide the reply. `#L2` gives level 2, the lowest marker wins, and without one
the level is 4. `#bad:NAME` gives that reply of `BAD_REPLIES` every time.

`with ModelServer() as server` runs it in a thread. `python -m tests.support.model_server` prints
its address; then `GET /stats` gives the counts, and `POST /control` takes `{"outage": NAME}`.
"""

import argparse
import asyncio
import json
import math
import random
import re
import socket
import threading
from collections import Counter, deque
from contextlib import suppress
from functools import cache

import uvloop
from aiohttp import web

RATINGS = (1, 1, 1, 2, 3, 4)
"""For each level, the rating of all 24 answers. The confidence is always 4."""
USAGE = {
    "prompt_tokens": 1200,
    "prompt_tokens_details": {"cached_tokens": 1024},
    "completion_tokens": 100,
}
REASON = "Der Text wertet einseitig."


def compact_reply(level, findings=()):
    rows = {row: [RATINGS[level] * 10 + 4] * 6 for row in ("1-6", "7-12", "13-18", "19-24")}
    return json.dumps({"befunde": list(findings), **rows, "stufe": level})


@cache
def study_reply(level):
    answer = {"rating": RATINGS[level], "confidence": 4, "justification": "Ein Grund."}
    return json.dumps({"questions": [{"question": f"Frage {n}", **answer} for n in range(1, 25)]})


def completion(content, finish_reason="stop", usage=USAGE, **message):
    message = {"role": "assistant", "content": content, **message}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason}
    return web.json_response({"object": "chat.completion", "choices": [choice], "usage": usage})


def error(status, code, message="It failed.", headers=None):
    body = {"error": {"message": message, "type": code, "code": code}}
    return web.json_response(body, status=status, headers=headers)


def _without_an_answer(good):
    reply = json.loads(good)
    reply["questions" if "questions" in reply else "19-24"].pop()
    return completion(json.dumps(reply))


BAD_REPLIES = {
    "cut_off": lambda good: completion(good[: len(good) // 2], "length"),
    "cut_off_late": lambda good: completion(good, "length"),
    "refusal": lambda good: completion(None, refusal="Dabei kann ich nicht helfen."),
    "filtered": lambda good: completion(good, "content_filter"),
    "filtered_input": lambda good: error(400, "content_filter"),
    "fenced": lambda good: completion(f"```json\n{good}\n```"),
    "incomplete": _without_an_answer,
    "out_of_range": lambda good: completion(good.replace("4", "7")),
    "prose": lambda good: completion("Der Text ist neutral."),
    "empty": lambda good: completion(""),
    "no_choices": lambda good: web.json_response({"choices": []}),
    "no_usage": lambda good: completion(good, usage=None),
    "html": lambda good: web.Response(text="<html>Wartung</html>", content_type="text/html"),
    "400": lambda good: error(400, "context_length_exceeded"),
    "401": lambda good: error(401, "invalid_api_key", "Incorrect API key provided."),
    "404": lambda good: error(404, "model_not_found", "The model does not exist."),
    "429": lambda good: error(429, "rate_limit_exceeded", headers={"Retry-After": "1"}),
    "quota": lambda good: error(429, "insufficient_quota", "You exceeded your quota."),
    "500": lambda good: error(500, "server_error"),
    "503": lambda good: error(503, "unavailable"),
}
"""Besides these, "hang" never answers and "disconnect" drops the connection."""


def long_tailed(mean, seed=0, sigma=1.0):
    """Log-normal delays. At sigma 1, the 99th percentile is 6.2 times the mean."""
    draw = random.Random(seed).lognormvariate
    return lambda text: mean * draw(-(sigma**2) / 2, sigma)


class ModelServer:
    def __init__(self, delay=None, port=0, capacity=math.inf):
        self.delay = delay
        """A function from the text to seconds."""
        self.capacity = capacity
        """More calls at once get a 429."""
        self.script = deque()
        """The next replies: names of bad ones, or functions from the good content to a response."""
        self.outage = None
        """While set, the reply to every call, given as in `script`."""
        self.imitate = None
        """While set, a function from a request's body to the response, in place of all else."""
        self.bodies = []
        """The requests that `imitate` got."""
        self.calls = Counter()
        """Calls per text."""
        self.in_flight = self.most_in_flight = 0
        self.last_body = self.last_headers = None
        self._socket = socket.create_server(("127.0.0.1", port), backlog=2048)
        self.port = self._socket.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/v1"

    def __enter__(self):
        self._stop = threading.Event()
        self._thread = threading.Thread(target=lambda: uvloop.run(self._serve()), daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._thread.join()

    async def _serve(self):
        app = web.Application()
        app.router.add_post("/v1/chat/completions", self._complete)
        app.router.add_get("/stats", self._stats)
        app.router.add_post("/control", self._control)
        runner = web.AppRunner(
            app, access_log=None, handler_cancellation=True, shutdown_timeout=0.01
        )
        await runner.setup()
        await web.SockSite(runner, self._socket, backlog=2048).start()
        while not self._stop.is_set():
            await asyncio.sleep(0.02)
        await runner.cleanup()

    async def _complete(self, request):
        body = json.loads(await request.read())
        self.last_body, self.last_headers = body, request.headers
        if self.imitate:
            self.bodies.append(body)
            return self.imitate(body)
        is_compact = body["response_format"]["json_schema"]["name"] == "compact"
        user = body["messages"][-1]["content"]
        text = json.loads(user)["text"] if is_compact else user
        self.calls[text] += 1
        if self.in_flight >= self.capacity:
            return error(429, "rate_limit_exceeded")
        marked = re.search(r"#bad:(\w+)", text)
        bad = self.outage or (self.script and self.script.popleft()) or (marked and marked[1])
        await self._wait(1e6 if bad == "hang" else self.delay(text) if self.delay else 0)
        if bad == "disconnect":
            request.transport.abort()
            return web.Response()
        return (BAD_REPLIES.get(bad, bad) or completion)(self._good_reply(text, is_compact))

    async def _wait(self, seconds):
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            await asyncio.sleep(seconds)
        finally:
            self.in_flight -= 1

    def _good_reply(self, text, is_compact):
        level = min(map(int, re.findall(r"#L([0-5])", text)), default=4)
        if not is_compact:
            return study_reply(level)
        if level > 3:
            return compact_reply(level)
        end = text.index(f"#L{level}") + 3
        quote = text[max(0, end - 40) : end]
        return compact_reply(level, [{"frage": 4, "grund": REASON, "zitat": quote}])

    async def _stats(self, request):
        counts = {"calls": self.calls.total(), "texts": len(self.calls)}
        return web.json_response(counts | {"most_in_flight": self.most_in_flight})

    async def _control(self, request):
        self.outage = (await request.json())["outage"]
        return web.Response()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--delay", type=float, default=0, help="mean of the long-tailed delay")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    server = ModelServer(long_tailed(options.delay, options.seed), options.port)
    with server, suppress(KeyboardInterrupt):
        print(server.url, flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    main()
