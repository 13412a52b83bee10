import pytest

from agents.alerting.delivery_log import DeliveryLog


def run(log, routes, working):
    """One run of the agent on one alert. Returns the routes that it was owed to."""
    deliveries = DeliveryLog()
    for delivery in log:
        deliveries.read(delivery)
    owed = deliveries.owed("alert", frozenset(routes))
    assert deliveries.owed("alert", frozenset(routes)) == owed
    for route in sorted(owed & set(working)):
        log += deliveries.records(route, ["alert"], at=0)
    return "".join(sorted(owed))


@pytest.mark.parametrize(
    "runs",
    [
        pytest.param([("a", "a", "a"), ("ab", "ab", "")], id="an added route gets nothing old"),
        pytest.param([("a", "a", "a"), ("b", "b", "")], id="nor does a replacement"),
        pytest.param([("a", "", "a"), ("b", "b", "b")], id="what reached nobody goes anywhere"),
        pytest.param([("ab", "a", "ab"), ("abc", "abc", "b")], id="a backlog keeps its route"),
        pytest.param(
            [("ab", "a", "ab"), ("ac", "", "c"), ("ac", "c", "c"), ("acd", "acd", "")],
            id="a new address inherits the backlog, once",
        ),
    ],
)
def test_changes_of_routes(runs):
    log = []
    assert [run(log, routes, working) for routes, working, _ in runs] == [r[2] for r in runs]


def test_a_large_digest_is_logged_in_parts():
    ids = [str(n) for n in range(2500)]
    parts = [each.alert_ids for each in DeliveryLog().records("a", ids, at=0)]
    assert (len(parts), [each for part in parts for each in part]) == (3, ids)
