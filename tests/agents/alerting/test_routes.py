import pytest

from agents.alerting.routes import Routes
from neutrality.settings import load_settings
from schemas.errors import UserError

URI = "http://w3id.org/openeduhub/vocabs/discipline/480"


def test_routes_from_the_environment(monkeypatch):
    mail = "mailto://127.0.0.1?from=bot@example.org&to=a@example.org,b@example.org"
    monkeypatch.setenv("NEUTRALITY_NOTIFY", f"{mail}, json://127.0.0.1/all")
    monkeypatch.setenv(
        "NEUTRALITY_ROUTES",
        f"Arbeit, Ernährung, Soziales | {URI} = json://127.0.0.1/x?method=PUT; Kunst=json://127.0.0.1/all",
    )
    routes = Routes(load_settings())
    assert len(routes.channels) == 4
    assert len(routes.of([])) == 3
    assert routes.of(["Kunst"]) < routes.of(["Sport"])
    assert routes.of(["ARBEIT, ERNÄHRUNG, SOZIALES"]) == routes.of([f"{URI}/"]) != routes.default


@pytest.mark.parametrize(
    ("setting", "value", "cause"),
    [
        ("notify", "geheim@example.org", "NEUTRALITY_NOTIFY: expected Apprise URLs"),
        ("notify", "json://127.0.0.1 slack://geheim", "URL 2 of NEUTRALITY_NOTIFY"),
        ("routes", "json://me:geheim@127.0.0.1?method=PUT", "DISCIPLINE=URL"),
        ("routes", "Kunst=unknown://geheim", "URL 1 of discipline 1"),
        ("public_url", "review.test", "NEUTRALITY_PUBLIC_URL"),
    ],
)
def test_a_wrong_setting_is_named_and_not_repeated(setting, value, cause, caplog):
    with pytest.raises(UserError, match=cause) as refusal:
        Routes(load_settings(**{setting: value}))
    assert "geheim" not in f"{refusal.value}{caplog.text}"
