"""What workers take from the daily budget."""

from datetime import date

from schemas.base import Event


class SpendingEntry(Event):
    """On `neutrality-spending`. `id` is random, and an entry that comes twice counts once."""

    day: date
    """In UTC."""
    micro_usd: int
    """Taken from that day's budget. A negative amount gives back what was not spent."""
