"""Ranges are judged by the pure function alone. Whatever is dialled is a server of the test."""

from ipaddress import ip_address

import pytest

from agents.enrichment.fetching.addresses import is_public
from neutrality.settings import load_settings
from schemas.errors import UserError
from tests.support.sites import redirect, reply

NOT_PUBLIC = """
    0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 168.63.129.16 169.254.169.254 172.16.0.1 192.0.0.192
    192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::7f00:1 ::ffff:10.0.0.1
    64:ff9b::a00:1 64:ff9b:1::1 2001::1 2001:db8::1 2002:a00:1:: fd00::1 fe80::1 fec0::1 ff0e::1
"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_special_ranges_are_not_public(address):
    assert not is_public(ip_address(address))


@pytest.mark.parametrize(
    "address", ["141.1.2.3", "2a02::1", "::ffff:141.1.2.3", "64:ff9b::8d01:203"]
)
def test_ordinary_addresses_are_public(address):
    assert is_public(ip_address(address))


async def test_loopback_is_refused_by_default(sites, make_fetch):
    site = await sites.serve({"*": reply("secret")})
    fetch = make_fetch({"inner.test": ["127.0.0.1"]}, fetch_allow="")

    assert await fetch(site.origin) == "refused_address"
    assert await fetch(f"http://inner.test:{site.port}/") == "refused_address"
    assert await fetch(f"http://[::ffff:127.0.0.1]:{site.port}/") == "refused_address"
    assert await fetch(f"http://2130706433:{site.port}/") == "invalid_url"
    assert site.requests == []


@pytest.mark.parametrize("path", ["/page", "/robots.txt"])
async def test_a_redirect_to_a_refused_address_is_not_followed(sites, fetch, path):
    inner = await sites.serve({"*": reply("secret")}, "127.0.0.2")
    site = await sites.serve({"/page": reply("page"), path: redirect(inner.origin)})

    assert await fetch(f"{site.origin}/page") == ("refused_address" if path == "/page" else b"page")
    assert inner.requests == []


async def test_a_name_that_changes_its_address_is_refused(sites, make_fetch):
    site = await sites.serve({"/robots.txt": reply(Connection="close"), "*": reply("page")})
    inner = await sites.serve({"*": reply("secret")}, "127.0.0.2", site.port)
    fetch = make_fetch({"changing.test": ["127.0.0.1", "127.0.0.2"]})

    with pytest.MonkeyPatch.context() as patch:  # as if the cached answer had expired
        patch.setattr("aiohttp.connector._DNSCacheTable.expired", lambda *_: True)
        assert await fetch(f"http://changing.test:{site.port}/") == "refused_address"
    assert (site.paths, inner.paths) == (["/robots.txt"], [])


async def test_of_several_addresses_only_an_allowed_one_is_dialled(sites, make_fetch):
    site = await sites.serve({"*": reply("page")})
    inner = [await sites.serve({}, address, site.port) for address in ("127.0.0.2", "127.0.0.3")]
    fetch = make_fetch({"mixed.test": ["127.0.0.2 127.0.0.1"], "in.test": ["127.0.0.2 127.0.0.3"]})

    assert await fetch(f"http://mixed.test:{site.port}/") == b"page"
    assert await fetch(f"http://in.test:{site.port}/") == "refused_address"
    assert [each.requests for each in inner] == [[], []]


async def test_an_allowed_name_allows_no_other_way_to_its_address(sites, make_fetch):
    site = await sites.serve({"*": reply("page")})
    names = ("wiki.test", "sub.wiki.test", "mywiki.test")
    fetch = make_fetch({name: ["127.0.0.1"] for name in names}, fetch_allow="Wiki.test, 10.0.0.0/8")

    results = [await fetch(f"http://{host}:{site.port}/") for host in (*names, "127.0.0.1")]

    assert results == [b"page", "refused_address", "refused_address", "refused_address"]


async def test_a_proxy_from_the_environment_is_not_used(sites, make_fetch, monkeypatch):
    proxy, site = await sites.serve({"*": reply("proxy")}), await sites.serve({"*": reply("page")})
    monkeypatch.setenv("http_proxy", proxy.origin)

    assert await make_fetch()(site.origin) == b"page"


@pytest.mark.parametrize("entry", ["http://wiki.test", "127.0.0.1:80", "10.0.0.0/33", "10.1", "*"])
def test_a_malformed_allow_list_is_named(monkeypatch, entry):
    monkeypatch.setenv("NEUTRALITY_FETCH_ALLOW", entry)
    with pytest.raises(UserError, match="NEUTRALITY_FETCH_ALLOW: each entry must be"):
        load_settings()
