"""Texts with a known overlap, and an embeddings server."""

import json
import math
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def words(start, end):
    """Two such texts share as many words as their ranges do."""
    return " ".join(f"wort{n}" for n in range(start, end))


def at_angle(degrees):
    return [math.cos(math.radians(degrees)), math.sin(math.radians(degrees)), *[0] * 30]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        self.server.keys.add(self.headers["Authorization"])
        status = self.server.outage or (400 if any("#bad" in text for text in texts) else 200)
        angles = [re.search(r"(\d+)°", text) for text in texts]
        data = [
            {"index": n, "embedding": [3 * x for x in at_angle(int(angle[1]) if angle else 180)]}
            for n, angle in enumerate(angles)
        ]
        body = json.dumps({"data": data[::-1]} if status == 200 else {"error": "no"}).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def embeddings_server():
    """A text's vector points where it says, as in `30°`. It refuses one with `#bad`.

    While `outage` is a status, that is every answer.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.outage, server.keys = None, set()
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
