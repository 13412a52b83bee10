import pytest

from neutrality.settings import load_settings
from schemas.errors import UserError


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ({"copy_threshold": 0}, "NEUTRALITY_COPY_THRESHOLD"),
        ({"embeddings_model": "m"}, "set both"),
        ({"embeddings_url": "http://me:secret@localhost/v1"}, "without a user"),
        ({"embeddings_key": "secret\nkey"}, "no key has"),
    ],
)
def test_wrong_settings_are_refused_at_the_start(flags, cause):
    with pytest.raises(UserError, match=cause) as refusal:
        load_settings(**flags)
    assert "secret" not in str(refusal.value)
