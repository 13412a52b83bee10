"""Who gets in: the guard, the token and both kinds of sign-in."""

import time

import httpx
import pytest

from neutrality.settings import Settings, load_settings
from neutrality.web import access
from neutrality.web.guard import check_exposure
from neutrality.web.server import create_app, listen
from schemas.errors import UserError
from streams.publisher import open_publisher
from streams.topics import Topic
from tests.support.evaluation import score
from tests.support.kafka import events
from tests.support.web import open_site

TOKEN = "0123456789abcdef"
EDITORS = "anna:geheim:123, jörg:paßwörter"
ANNA = {"name": "anna", "password": "geheim:123"}
PROXY = {"proxy_header": "X-User", "trusted_proxies": "10.0.0.0/24"}
PAGES = ["/", "/item?id=a", "/next?id=a", "/audit", "/agreement"]
BROWSER = {"Accept-Language": "de"}


async def status(http, path, method="GET", **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return (await http.request(method, path, headers=headers)).status_code


@pytest.mark.parametrize(
    ("given", "missing"),
    [
        ({"host": "0.0.0.0"}, "NEUTRALITY_API_TOKEN and NEUTRALITY_EDITORS"),
        ({"host": "::", "api_token": TOKEN}, "set NEUTRALITY_EDITORS"),
        ({"host": "desk.test", "editors": EDITORS}, r"set NEUTRALITY_API_TOKEN\.$"),
        ({"public_url": "https://desk.test"}, "have a public address"),
    ],
)
def test_evaluation_does_not_start_exposed_without_authentication(given, missing):
    with pytest.raises(UserError, match=missing):
        listen(Settings(**given), ["evaluation"])


def test_what_may_start():
    check_exposure(Settings(host="::1", public_url="http://localhost:8350"))
    check_exposure(Settings(host="0.0.0.0", api_token=TOKEN, editors=EDITORS))
    check_exposure(Settings(host="0.0.0.0", api_token=TOKEN, **PROXY))
    listen(Settings(port=0, public_url="https://desk.test"), ["alerting"]).close()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"api_token": "secret"}, "NEUTRALITY_API_TOKEN: a token needs at least 16"),
        ({"editors": "anna:secret"}, "NEUTRALITY_EDITORS: write each editor once"),
        ({"editors": "a:secret123 a:secret456"}, "write each editor once"),
        ({"proxy_header": "X-User"}, "set both"),
        (PROXY | {"trusted_proxies": "0.0.0.0/0"}, "not every address"),
        (PROXY | {"trusted_proxies": "nginx"}, "NEUTRALITY_TRUSTED_PROXIES"),
    ],
)
def test_weak_settings_are_refused_without_repeating_them(given, message):
    with pytest.raises(UserError, match=message) as refused:
        load_settings(**given)
    assert "secret" not in str(refused.value)


async def test_other_workers_serve_operations_alone():
    transport = httpx.ASGITransport(create_app(Settings(), ["scoring"]))
    async with httpx.AsyncClient(transport=transport, base_url="http://worker-3:8350") as http:
        assert await status(http, "/metrics") == 200
        for path in ("/", "/api/scores?id=a", "/openapi.json"):
            assert await status(http, path, Host="localhost") == 404


async def test_other_sites_can_neither_read_nor_post(site):
    http = site.http
    for path in (*PAGES, "/api/scores?id=a", "/metrics"):
        assert await status(http, path, Host="other.test:8350", **BROWSER) == 421
    for name in ("other.test", "localhost.other.test", "127.0.0.1.other.test", "[", ""):
        assert await status(http, "/", Host=name) == 421
    for name in ("localhost:9000", "[::1]:8350", "172.18.0.4:8350"):
        assert await status(http, "/", Host=name, **BROWSER) == 200
    assert await status(http, "/metrics", Host="evaluation:8350") == 200

    for path in ("/item", "/audit", "/sign-in", "/api/editorial-scores"):
        for sender in ("cross-site", "same-site"):
            assert await status(http, path, "POST", Sec_Fetch_Site=sender) == 403
        for origin in ("http://other.test", "http://127.0.0.1:9000", "null", ""):
            assert await status(http, path, "POST", Origin=origin) == 403
        assert await status(http, path, "POST", Origin="http://127.0.0.1:8350") == 415

    headers = (await http.get("/", headers={"Origin": "http://other.test"})).headers
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
    assert "Access-Control-Allow-Origin" not in headers


async def test_a_proxy_that_no_setting_mentions_gets_nothing(site):
    for path in (*PAGES, "/api/scores?id=a"):
        assert await status(site.http, path, X_Forwarded_For="203.0.113.9") == 403


async def test_the_token_opens_the_api_and_nothing_else():
    async with open_site(api_token=TOKEN, editors=EDITORS) as site:
        await site.add(score("a", 1))
        http, path, bearer = site.http, "/api/scores?id=a", f"Bearer {TOKEN}"
        for wrong in ("", TOKEN, f"{bearer}0", "Bearer ä".encode()):
            assert await status(http, path, Authorization=wrong) == 401
        for other in ("/api/learning-objects", "/api/editorial-scores"):
            assert await status(http, other, "POST") == 401
        assert await status(http, path, Authorization=bearer, Host="evaluation") == 200
        assert await status(http, "/", Authorization=bearer) == 303
        assert await status(http, "/metrics") == 200


async def test_an_editor_signs_in_returns_to_the_item_and_scores_by_name(cluster):
    async with open_publisher(cluster) as publisher, open_site(publisher, editors=EDITORS) as site:
        await site.add(score("a/b&c", 1))
        http = site.http
        for path in PAGES:
            assert (await http.get(path)).headers["Location"].startswith("./sign-in")
        assert "nicht gespeichert" in (await http.post("/item", follow_redirects=True)).text
        assert await status(http, "/api/scores?id=a") == 403

        form = (await http.get("/item?id=a%2Fb%26c", follow_redirects=True)).url
        assert (await http.post(form, data=ANNA | {"password": "paßwörter"})).status_code == 403
        given = {"name": "jörg", "password": "paßwörter"}
        item = await http.post(form, data=given, follow_redirects=True)
        assert "HttpOnly" in item.history[0].headers["Set-Cookie"]
        await site.press(item.text, 3)
        [sent] = await events(cluster, Topic.EDITORIAL_SCORES)
        assert (sent["id"], sent["editor"]) == ("a/b&c", "jörg")

        await http.post("/sign-out")
        assert await status(http, "/") == 303
        away = await http.post("/sign-in?then=//other.test", data=ANNA)
        assert away.next_request.url.host == "127.0.0.1"


async def test_a_session_outlasts_a_restart_but_not_a_new_password_or_a_week(monkeypatch):
    async def status_with(cookie, editors=EDITORS):
        async with open_site(editors=editors) as site:
            return await status(site.http, "/", Cookie=f"{access.COOKIE}={cookie}")

    cookie = access.Access(Settings(editors=EDITORS)).sign_in(**ANNA)
    assert await status_with(cookie) == 200
    assert await status_with(f"9{cookie}") == 303
    assert await status_with(cookie, "anna:ganz-anders") == 303
    later = time.time() + access.SESSION_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert await status_with(cookie) == 303


async def test_guessing_passwords_is_stopped():
    async with open_site(editors=EDITORS) as site:
        for _ in range(access.MOST_FAILURES):
            await site.http.post("/sign-in", data=ANNA | {"password": "falsch"})
        assert (await site.http.post("/sign-in", data=ANNA)).status_code == 429


async def test_a_proxys_header_counts_only_from_the_proxy():
    async with open_site(api_token=TOKEN, public_url="https://desk.test/n", **PROXY) as site:
        proxy = site.client("10.0.0.7")
        named = {"X-User": "jörg".encode(), "Host": "desk.test", **BROWSER}
        assert "jörg" in (await proxy.get("/", headers=named)).text
        assert await status(proxy, "/") == 403
        twice = [("X-User", "anna"), ("X-User", "ben")]
        assert (await proxy.get("/", headers=twice)).status_code == 403
        assert await status(proxy, "/item", "POST", X_User="a", Origin="https://desk.test") == 415
        async with site.served() as url, httpx.AsyncClient(base_url=url) as direct:
            assert await status(direct, "/", X_User="anna", X_Forwarded_For="10.0.0.7") == 403
