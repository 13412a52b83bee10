"""What workers take from the daily budget."""

from datetime import date

from schemas.base import Event


class Claim(Event):
    """On `neutrality-spending`. `id` is random, and a claim that comes twice counts once."""

    day: date
    """In UTC."""
    micro_usd: int
    """Taken from that day's budget. A negative amount gives back what was not spent."""
