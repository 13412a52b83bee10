"""When a route's next message is due: a lone alert at once, and a burst in ever rarer digests."""

from dataclasses import dataclass

_WITHOUT_PAUSE = 2  # two alerts in a row are no burst yet


@dataclass
class Pace:
    """Times are epoch seconds, so that the pace can be taken up again after a restart."""

    first_pause: float
    streak: int = 0
    """The messages of the current burst."""
    last_message: float = 0.0
    last_alert: float = 0.0

    @property
    def due(self) -> float:
        return min(self.last_message + self._pause, self._burst_ends)

    def alert_raised(self, at: float) -> None:
        if at >= self._burst_ends:
            self.streak = 0
        self.last_alert = max(self.last_alert, at)

    def message_sent(self, at: float) -> None:
        self.streak = 0 if at >= self._burst_ends else self.streak + 1
        self.last_message = at

    @property
    def _pause(self) -> float:
        """By default 20 s, 1 min, 3 min, 9 min, 27 min, and from then on an hour."""
        step = self.streak - _WITHOUT_PAUSE
        return 0 if step < 0 else self.first_pause * min(3.0 ** min(step, 5), 180)

    @property
    def _burst_ends(self) -> float:
        """After a calm of 1 to 5 minutes, by default. The longer the burst, the longer the calm."""
        return self.last_alert + min(max(self._pause, 3 * self.first_pause), 15 * self.first_pause)
