"""A webhook and an SMTP server on loopback, to receive alerts."""

import email
import email.policy
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller

from streams.broker.node import free_port


class Webhook(ThreadingHTTPServer):
    """`messages` holds each JSON body that it accepted; Apprise's have `title` and `message`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Hook)
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"json://{self.address}/hook"
        self.messages = []
        self.attempts = 0
        self.status = 200
        """Set another to refuse messages."""
        self.answering = threading.Event()
        """Clear it to hang."""
        self.answering.set()
        self.reply = b"ok"
        self.banned_word = None


class _Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        hook = self.server
        body = self.rfile.read(int(self.headers["Content-Length"]))
        hook.attempts += 1
        hook.answering.wait()
        status = 400 if hook.banned_word and hook.banned_word.encode() in body else hook.status
        if status == 200:
            hook.messages.append(json.loads(body))
        self.send_response(status)
        self.end_headers()
        self.wfile.write(hook.reply)

    do_PUT = do_POST

    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(self.server.reply)

    def log_message(self, *_):
        pass


@contextmanager
def webhook():
    with Webhook() as hook:
        threading.Thread(target=hook.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield hook
        finally:
            hook.answering.set()
            hook.shutdown()


class Mailbox:
    """`messages` holds each mail as an `EmailMessage`. Addresses that start with "gone" bounce."""

    def __init__(self):
        self.port = free_port()
        self.url = f"mailto://127.0.0.1:{self.port}?from=bot@example.org&to=editors@example.org"
        self.messages = []

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("gone"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.messages.append(
            email.message_from_bytes(envelope.content, policy=email.policy.default)
        )
        return "250 OK"


@contextmanager
def mailbox():
    box = Mailbox()
    server = Controller(box, hostname="127.0.0.1", port=box.port, server_hostname="localhost")
    server.start()
    try:
        yield box
    finally:
        server.stop()
