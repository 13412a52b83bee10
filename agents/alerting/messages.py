"""What editors read: one alert in full, or a digest."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import quote

from agents.text.translations import say
from schemas.alerts import Alert
from schemas.levels import CAPTIONS, Language

_MOST_FINDINGS = 6
_MOST_IN_FULL = 5
_MOST_LISTED = 1000
# Control characters, and the marks that reverse the direction of writing.
_UNSEEN = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Line(NamedTuple):
    """Plain text, whoever wrote it, and perhaps a link of ours that the text is the label of."""

    text: str = ""
    link: str = ""


class Message(NamedTuple):
    subject: str
    """Our own words alone."""
    lines: list[Line]
    about: str = ""
    """The item's title, for channels whose subject is safe for a stranger's text."""


@dataclass(frozen=True)
class Composer:
    language: Language
    public_url: str

    def compose(self, alerts: Sequence[Alert], fits: Callable[[Message], bool]) -> Message:
        """The fullest message that fits. It always gives the number of items, and a link."""
        if len(alerts) == 1:
            (alert,) = alerts
            subject, title = self._say("alert_subject"), _title(alert)
            message = _fullest(
                lambda n: Message(subject, self._in_full(alert, n), title), _MOST_FINDINGS, fits
            )
        else:
            worst_first = sorted(alerts, key=_rank)
            message = self._digest(worst_first, _MOST_IN_FULL, self._in_full)
            if len(alerts) > _MOST_IN_FULL or not fits(message):
                message = _fullest(
                    lambda n: self._digest(worst_first, n, self._in_brief), _MOST_LISTED, fits
                )
        return message if fits(message) else self.bare(alerts)

    def bare(self, alerts: Sequence[Alert]) -> Message:
        """A message without any text of the items."""
        if len(alerts) == 1:
            return Message(self._say("alert_subject"), [self._link(alerts[0])])
        subject = f"{self._say('alert_subject')}: {self._say('alert_items', len(alerts))}"
        return Message(subject, [Line(self._say("alert_queue"), f"{self.public_url}/")])

    def _digest(
        self, alerts: list[Alert], shown: int, describe: Callable[[Alert], list[Line]]
    ) -> Message:
        subject, queue, _ = self.bare(alerts)
        ranks = Counter(map(_rank, alerts))
        lines = [Line(f"{count} × {self._caption(rank)}") for rank, count in ranks.items()]
        lines += queue
        for alert in alerts[:shown]:
            lines += [Line(), *describe(alert)]
        if len(alerts) > shown > 0:
            lines += [Line(), Line(self._say("alert_more", len(alerts) - shown))]
        return Message(subject, lines)

    def _in_full(self, alert: Alert, findings: int = _MOST_FINDINGS) -> list[Line]:
        rank = _rank(alert)
        lines = [
            Line(_title(alert)),
            Line(self._say("alert_refused_why") if rank < 0 else self._caption(rank)),
        ]
        if source := " · ".join(filter(None, [alert.publisher, ", ".join(alert.disciplines)])):
            lines.append(Line(_one_line(source, 150)))
        for finding in alert.findings[:findings]:
            lines.append(Line(f"• {_one_line(finding.reason, 400)}"))
            if finding.quote:
                lines.append(Line(f"  {self._say('quoted', _one_line(finding.quote, 400))}"))
        return [*lines, self._link(alert)]

    def _in_brief(self, alert: Alert) -> list[Line]:
        level = self._say("alert_refused" if _rank(alert) < 0 else "level", alert.level)
        return [Line(f"{level}: {_title(alert)}"), self._link(alert)]

    def _caption(self, rank: int) -> str:
        if rank < 0:
            return self._say("alert_refused")
        return f"{self._say('level', rank)} ({CAPTIONS[self.language][rank]})"

    def _link(self, alert: Alert) -> Line:
        return Line(
            self._say("alert_review"), f"{self.public_url}/item?id={quote(alert.id, safe='')}"
        )

    def _say(self, key: str, *values: object) -> str:
        return say(self.language, key, *values)


def _fullest(
    write: Callable[[int], Message], most: int, fits: Callable[[Message], bool]
) -> Message:
    """`write(n)` for the largest n up to `most` that fits, or else for 0."""
    if fits(message := write(most)):
        return message
    return write(bisect_left(range(1, most), True, key=lambda n: not fits(write(n))))


def _rank(alert: Alert) -> int:
    """A refusal comes first. Any level that it has is not what alerts."""
    return -1 if alert.cause == "refused" or alert.level is None else alert.level


def _title(alert: Alert) -> str:
    return _one_line(alert.title, 150) or _one_line(alert.id, 150)


def _one_line(text: str, most: int) -> str:
    """On one line, a stranger's text can pose neither as a mail header nor as a line of ours."""
    line = " ".join(_UNSEEN.sub(" ", text).split())
    return line if len(line) <= most else f"{line[: most - 1]}…"
