import pytest

from neutrality.settings import load_settings
from schemas.errors import UserError


@pytest.mark.parametrize(
    "path", ["", "/", "/edu-sharing", "/edu-sharing/rest/", "/edu-sharing/components/search?q=x"]
)
def test_any_address_of_the_repository_leads_to_its_api(path):
    settings = load_settings(sync_url=f"https://example.org{path}")
    assert settings.sync_url == "https://example.org/edu-sharing/rest"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"sync_url": "example.org"}, "https://"),
        ({"sync_url": "ftp://a:geheim@example.org"}, "https://"),
        ({"sync_url": "https://a:geheim@example.org"}, "not in the address"),
        ({"sync_url": "http://example.org", "sync_token": "geheim"}, "only over https"),
        ({"sync_password": "geheim"}, "set both"),
        ({"sync_user": "a", "sync_password": "geheim", "sync_token": "geheim"}, "not both"),
        ({"sync_token": "geheim\n"}, "has a space"),
    ],
)
def test_wrong_settings_are_refused_without_showing_a_secret(flags, message):
    with pytest.raises(UserError, match=message) as raised:
        load_settings(**flags)
    assert "geheim" not in str(raised.value)
