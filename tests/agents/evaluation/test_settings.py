import pytest

from neutrality.settings import load_settings
from schemas.errors import UserError


def test_windows_are_sorted_and_include_all(monkeypatch):
    monkeypatch.setenv("NEUTRALITY_WINDOWS", "7d, 90m 7d")
    assert load_settings().windows == ("90m", "7d", "all")


@pytest.mark.parametrize("window", ["0d", "week", "7", "-1h"])
def test_a_wrong_window_is_named(monkeypatch, window):
    monkeypatch.setenv("NEUTRALITY_WINDOWS", window)
    with pytest.raises(UserError, match=f"NEUTRALITY_WINDOWS: '{window}' is not a window"):
        load_settings()
