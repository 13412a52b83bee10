import pytest

from agents.alerting.pace import Pace


def messages(arrivals):
    """When each message goes, in seconds from the start, and how many alerts it holds."""
    pace, sent, waiting, start = Pace(20), [], 0, 1e9
    for now, following in zip(arrivals, [*arrivals[1:], 1e6], strict=True):
        pace.alert_raised(start + now)
        waiting += 1
        if (at := max(now, pace.due - start)) <= following:
            pace.message_sent(start + at)
            sent.append((round(at), waiting))
            waiting = 0
    return sent


@pytest.mark.parametrize("seconds", [1, 60, 200])
def test_500_alerts_make_at_most_5_messages(seconds):
    sent = messages([n * seconds / 500 for n in range(500)])
    assert len(sent) <= 5
    assert sum(count for _, count in sent) == 500
    assert sent[0] == (0, 1)
    assert sent[2][0] == 20


def test_lone_alerts_go_at_once():
    assert messages([0, 61, 200, 270]) == [(0, 1), (61, 1), (200, 1), (270, 1)]


def test_a_long_import_makes_ever_rarer_digests_and_then_a_lone_alert_goes_at_once():
    times = [at for at, _ in messages([*range(7000), 7400])]
    assert times == [0, 1, 21, 81, 261, 801, 2421, 6021, 7299, 7400]
