import pytest
from aiohttp import web
from pydantic import SecretStr

from agents.llm.client import open_model_client
from agents.llm.errors import Rejected
from agents.rating.chat import Requests
from agents.rating.completion import Completion
from agents.rating.protocols import load_protocol
from neutrality.settings import Settings
from tests.support.model_server import ModelServer, error


async def post(server, key):
    settings = Settings(protocol="study")
    body = Requests(settings, load_protocol(settings)).build("Text").body
    async with open_model_client(server.url, key and SecretStr(key)) as client:
        return await client.post("/chat/completions", body, Completion, 30)


@pytest.mark.parametrize("key", [None, "sk-own"])
async def test_only_the_given_key_is_sent(monkeypatch, key):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-ambient")
    monkeypatch.setenv("OPENAI_ADMIN_KEY", "sk-ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer sk-ambient")
    with ModelServer() as server:
        await post(server, key)
    assert "sk-ambient" not in str(server.last_headers)
    assert server.last_headers["Authorization"] == f"Bearer {key or 'none'}"


async def test_a_redirect_is_not_followed():
    with ModelServer() as server, ModelServer() as other:
        location = {"Location": f"{other.url}/chat/completions"}
        server.outage = lambda good: web.Response(status=307, headers=location)
        with pytest.raises(Rejected, match="307"):
            await post(server, "sk-own")
    assert not other.calls


async def test_a_key_that_the_server_repeats_is_not_in_the_error():
    with ModelServer() as server:
        server.outage = lambda good: error(401, "invalid_api_key", "sk-own is wrong")
        with pytest.raises(Rejected, match=r"401: \[key\] is wrong"):
            await post(server, "sk-own")
