import gzip
import socket
import tracemalloc

import pytest

from tests.support.sites import drip, in_turn, raw, redirect, reply, silence

PACKED = gzip.compress(b"page " * 100_000)


@pytest.mark.parametrize(
    ("handler", "outcome", "requests"),
    [
        (reply(status=404), "not_found", 1),
        (reply(status=403), "forbidden", 1),
        (reply(status=400), "bad_response", 1),
        (reply(status=302), "bad_response", 1),
        (reply(status=500), "server_error", 3),
        (reply(status=429, Retry_After="soon"), "rate_limited", 3),
        (reply(status=503, Retry_After="nan"), "server_error", 3),
        (reply("film", "video/mp4"), "unsupported_type", 1),
        (reply("plain", Content_Encoding="gzip"), "bad_response", 1),
        (reply(PACKED[:-30], Content_Encoding="gzip"), "bad_response", 3),
        (raw(b"220 mail.test ready\r\n\r\n"), "bad_response", 1),
        (raw(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nhalf"), "connection_failed", 3),
        (redirect("/page"), "bad_redirect", 11),
        (redirect("file:///nothing"), "bad_redirect", 1),
        (redirect("http://[broken"), "bad_redirect", 1),
        (redirect("http://a..test/"), "bad_redirect", 1),
        (redirect("http://xn--/"), "bad_response", 1),
        (redirect("http://gone.test/"), "unknown_host", 1),
        (redirect("mailto:someone@example.test"), "bad_redirect", 1),
    ],
)
async def test_each_failure_has_a_name(sites, fetch, handler, outcome, requests):
    site = await sites.serve({"/page": handler})

    assert await fetch(f"{site.origin}/page") == outcome
    assert site.paths.count("/page") == requests


@pytest.mark.parametrize(
    "url",
    [
        *("file:///nothing", "ftp://a.test/", "javascript:x", "siehe Anhang", "http://"),
        *("http://a.test:99999/", "http://a.test:0/", "http://a..test/", "http://a.test/\x00"),
    ],
)
async def test_only_web_urls_are_fetched(fetch, url):
    assert await fetch(url) == "invalid_url"


async def test_dead_hosts(sites, fetch):
    plain = await sites.serve({})
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert await fetch(f"http://127.0.0.1:{closed.getsockname()[1]}/") == "connection_failed"
    assert await fetch("www.gone.test/page") == "unknown_host"
    assert await fetch(f"https://127.0.0.1:{plain.port}/") == "tls_error"


async def test_passing_faults_are_retried(sites, fetch):
    site = await sites.serve({"*": in_turn(reply(status=502), raw(b""), reply("page"))})
    assert await fetch(site.origin) == b"page"


async def test_a_try_that_meets_silence_is_repeated(sites, make_fetch):
    site = await sites.serve({"*": in_turn(silence, reply("page"))})
    assert await make_fetch(fetch_seconds=2)(site.origin) == b"page"


async def test_a_slow_drip_ends_at_the_deadline(sites, make_fetch):
    site = await sites.serve({"*": drip})
    assert await make_fetch(fetch_seconds=0.5)(site.origin) == "timeout"


async def test_the_deadline_covers_all_redirects(sites, make_fetch):
    site = await sites.serve({"*": reply(status=302, Location="/", delay=0.2)})
    assert await make_fetch(fetch_seconds=0.6)(site.origin) == "timeout"


async def test_a_compressed_body_far_over_the_cap_is_never_unpacked(sites, make_fetch):
    site = await sites.serve({"*": reply(gzip.compress(bytes(10**8)), Content_Encoding="gzip")})
    fetch = make_fetch(fetch_max_bytes=2_000_000)

    tracemalloc.start()
    outcome = await fetch(site.origin)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert outcome == "too_large"
    assert peak < 4_000_000


@pytest.mark.parametrize(
    "handler", [reply(gzip.decompress(PACKED)), reply(PACKED, Content_Encoding="gzip")]
)
async def test_the_cap_is_exact(sites, make_fetch, handler):
    site = await sites.serve({"*": handler})

    assert await make_fetch(fetch_max_bytes=500_000)(site.origin) == b"page " * 100_000
    assert await make_fetch(fetch_max_bytes=499_999)(site.origin) == "too_large"


async def test_a_cookie_lasts_for_one_object(sites, fetch):
    routes = {"/a": redirect("/b", Set_Cookie="seen=1"), "*": reply("page")}
    site = await sites.serve(routes)

    await fetch(f"{site.origin}/a")
    await fetch(f"{site.origin}/c")

    assert [request.headers.get("Cookie") for request in site.requests[2:]] == ["seen=1", None]


async def test_a_password_in_a_url_is_not_sent(sites, fetch):
    site = await sites.serve({"*": reply("page")})

    assert await fetch(site.origin.replace("//", "//user:secret@")) == b"page"
    assert [request.headers.get("Authorization") for request in site.requests] == [None, None]


async def test_the_fetcher_names_itself(sites, make_fetch):
    site = await sites.serve({"*": reply("page")})

    await make_fetch(fetch_contact="ops@example.test")(f"{site.origin}/Übung 1")

    assert site.paths == ["/robots.txt", "/Übung 1"]
    for request in site.requests:
        name, contact = request.headers["User-Agent"].split()
        assert (name.split("/")[0], contact) == ("neutrality-stream", "(+ops@example.test)")
