"""Metrics of alerting. The label `route` is a route's id, which holds no secret."""

from prometheus_client import Counter, Gauge

NOTIFICATIONS = Counter(
    "neutrality_notifications_total",
    "Attempts to send a message to a route, by outcome: sent or failed.",
    ["route", "outcome"],
)
DELIVERED = Counter(
    "neutrality_alerts_delivered_total",
    "Alerts that reached a route, alone or in a digest.",
    ["route"],
)
WAITING = Gauge(
    "neutrality_alerts_waiting", "Alerts that wait for a route's next message.", ["route"]
)
FAILURES = Gauge(
    "neutrality_route_failures",
    "Failed attempts in a row to send what waits for a route.",
    ["route"],
)
UNROUTED = Gauge("neutrality_alerts_unrouted", "Undelivered alerts for which no route is set.")
