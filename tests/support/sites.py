"""Web sites on loopback, and a resolver that knows only them."""

import asyncio
import socket
import time
from contextlib import AsyncExitStack
from itertools import cycle

from aiohttp import web
from aiohttp.abc import AbstractResolver

ARTICLE = (
    "Die Fotosynthese läuft in den Chloroplasten grüner Pflanzen ab. Dabei entstehen aus Wasser "
    "und Kohlenstoffdioxid mithilfe des Lichts Traubenzucker und Sauerstoff. Die Pflanze speichert "
    "den Zucker als Stärke und nutzt ihn später für ihr Wachstum. Wie schnell die Fotosynthese "
    "abläuft, hängt von der Temperatur und von der „Stärke“ des Lichts ab, was sich im Versuch "
    "mit der Wasserpest gut zeigen lässt."
)


def html(*paragraphs, head=""):
    text = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    return (
        f"<!doctype html><html><head>{head}</head><body><nav><a href='/'>Start</a></nav>"
        f"<article>{text}</article></body></html>"
    )


def pdf(*lines):
    """A PDF of one page."""
    return drawn_pdf(b"".join(b"(%b) ' " % line.encode("cp1252") for line in lines))


def drawn_pdf(operators):
    """A page of text operators. The font /F is Helvetica, and /G has no map to Unicode."""
    content = b"BT /F 9 Tf 12 TL 40 800 Td %b ET" % operators
    objects = (
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R"
        b"/Resources<</Font<</F 5 0 R/G 6 0 R>>>>>>",
        b"<</Length %d>>stream\n%b\nendstream" % (len(content), content),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
        b"<</Type/Font/Subtype/Type0/BaseFont/Own/Encoding/Identity-H/DescendantFonts[7 0 R]>>",
        b"<</Type/Font/Subtype/CIDFontType2/BaseFont/Own/DW 500"
        b"/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>>>",
    )
    body = b"".join(b"%d 0 obj\n%b\nendobj\n" % each for each in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R>>\n%%EOF"


def reply(body="", media_type="text/html", *, status=200, delay=0, **headers):
    """A handler. `Retry_After=1` sends the header `Retry-After: 1`."""
    sent = {name.replace("_", "-"): str(value) for name, value in headers.items()}
    content = body.encode() if isinstance(body, str) else body

    async def handle(request):
        await asyncio.sleep(delay)
        return web.Response(
            body=content, status=status, headers={"Content-Type": media_type, **sent}
        )

    return handle


def redirect(location, **headers):
    return reply(status=302, Location=location, **headers)


def in_turn(*handlers):
    """Each request gets the next handler, and the last one stays."""
    waiting = list(handlers)
    return lambda request: (waiting.pop(0) if len(waiting) > 1 else waiting[0])(request)


def raw(data):
    """Sends these bytes, HTTP or not, and hangs up."""

    async def handle(request):
        request.transport.write(data)
        request.transport.close()
        return web.Response()

    return handle


async def silence(request):
    await asyncio.Event().wait()


async def drip(request):
    response = web.StreamResponse(headers={"Content-Type": "text/html"})
    await response.prepare(request)
    while True:
        await response.write(b"a")
        await asyncio.sleep(0.02)


class Site:
    """`routes` maps a path to a handler. `*` stands for every path but robots.txt."""

    def __init__(self, routes):
        self.routes = routes
        self.origin = ""
        self.port = 0
        self.requests = []
        self.times = []
        self.most_at_once = 0
        self._open = 0

    @property
    def paths(self):
        return [request.path for request in self.requests]

    async def handle(self, request):
        self.requests.append(request)
        self.times.append(time.monotonic())
        otherwise = None if request.path == "/robots.txt" else self.routes.get("*")
        handler = self.routes.get(request.path) or otherwise or reply(status=404)
        self._open += 1
        self.most_at_once = max(self.most_at_once, self._open)
        try:
            return await handler(request)
        finally:
            self._open -= 1


class Sites(AsyncExitStack):
    async def serve(self, routes, address="127.0.0.1", port=0):
        site = Site(routes)
        server = web.Server(site.handle, handler_cancellation=True, access_log=None)
        runner = web.ServerRunner(server, shutdown_timeout=0.01)
        await runner.setup()
        self.push_async_callback(runner.cleanup)
        await web.TCPSite(runner, address, port).start()
        site.port = runner.addresses[0][1]
        site.origin = f"http://{address}:{site.port}"
        return site


class StubResolver(AbstractResolver):
    """Each look-up of a name gives its next answer: addresses, separated by spaces."""

    def __init__(self, answers):
        self._answers = {name: cycle(each) for name, each in answers.items()}

    async def resolve(self, host, port=0, family=socket.AF_INET):
        if host not in self._answers:
            raise socket.gaierror(socket.EAI_NONAME, "unknown name")
        common = {"hostname": host, "port": port, "family": socket.AF_INET, "proto": 0, "flags": 0}
        return [{"host": address, **common} for address in next(self._answers[host]).split()]

    async def close(self):
        pass
