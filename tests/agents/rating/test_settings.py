import pytest

from neutrality.settings import load_settings
from schemas.errors import UserError


def test_key_and_server_are_read_from_dot_env(tmp_path):
    assert not load_settings().uses_model
    (tmp_path / ".env").write_text("OPENAI_API_KEY=sk-1\nOPENAI_BASE_URL=http://localhost:1/v1/\n")
    settings = load_settings()
    assert settings.uses_model
    assert settings.openai_api_key.get_secret_value() == "sk-1"
    assert settings.openai_base_url == "http://localhost:1/v1"


def test_prices_are_given_per_model(monkeypatch):
    monkeypatch.setenv("NEUTRALITY_PRICES", "a/b:7b=1/0.5/2, c=0/0/0")
    assert load_settings(model="a/b:7b").price == (1, 0.5, 2)
    assert load_settings().price == (0.10, 0.01, 0.50)


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"OPENAI_BASE_URL": "localhost:8000"}, "OPENAI_BASE_URL: URL scheme"),
        ({"OPENAI_BASE_URL": "http://me:secret@localhost/v1"}, "without a user"),
        ({"OPENAI_API_KEY": "secret\nline"}, "OPENAI_API_KEY: the key holds"),
        ({"NEUTRALITY_PRICES": "0.1"}, "model=input/cached/output"),
        ({"NEUTRALITY_REQUEST_OPTIONS": '{"max_tokens": "many"}'}, "max_tokens must be"),
        (
            {"OPENAI_API_KEY": "secret", "NEUTRALITY_MODEL": "m", "NEUTRALITY_DAILY_BUDGET": "5"},
            "needs the price of m",
        ),
    ],
)
def test_a_wrong_setting_is_named_without_its_value(monkeypatch, variables, message):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(UserError, match=message) as raised:
        load_settings()
    assert "secret" not in str(raised.value)
