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


def test_the_alert_level_is_two_unless_it_is_set(monkeypatch):
    assert load_settings().alert_level == 2
    monkeypatch.setenv("NEUTRALITY_ALERT_LEVEL", "3")
    assert load_settings().alert_level == 3


@pytest.mark.parametrize("level", ["-1", "5", "2.5", "low"])
def test_a_wrong_alert_level_is_refused(monkeypatch, level):
    monkeypatch.setenv("NEUTRALITY_ALERT_LEVEL", level)
    with pytest.raises(UserError, match="NEUTRALITY_ALERT_LEVEL: "):
        load_settings()
