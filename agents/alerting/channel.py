"""One Apprise service: how a message is written for it, and how it is sent."""

# mypy: untyped-calls-exclude=apprise

import re

from apprise import Apprise, NotifyBase, NotifyFormat, NotifyType
from apprise.conversion import convert_between
from apprise.logger import quiet_logs

from agents.alerting.messages import Line, Message

_LITERAL = {"mailto", "mailtos", "json", "jsons", "form", "forms", "xml", "xmls"}
"""Mail and webhooks give no meaning to any character. Every other service is treated as a chat."""
_TEAMS = {"workflow", "workflows"}
_READ_SECONDS = 15.0  # after Apprise's own 4 s, a slow receiver would get each message many times


class Channel:
    def __init__(self, service: NotifyBase) -> None:
        self._service = service
        self.masked_url = service.url(privacy=True)
        """Without passwords. Its path may still be a secret, so it is never shown."""
        self.scheme = self.masked_url.partition("://")[0]
        self._is_literal = self.scheme in _LITERAL
        self._format = service.resolve_format(NotifyFormat.TEXT)

    def fits(self, message: Message) -> bool:
        subject, body = self._render(message)
        sent = convert_between(self._source_format, self._format, f"{subject}\n{body}")
        sent = self._service.dialect_convert(sent, self._format)
        most_lines = self._service.body_max_line_count
        too_many_lines = 0 < most_lines <= sent.count("\n")
        return len(sent.encode()) <= self._most_bytes and not too_many_lines

    def send(self, message: Message) -> bool:
        """Whether the service took the message. Blocks, and raises nothing."""
        subject, body = self._render(message)
        # Apprise's logs and errors may repeat parts of the URL.
        with quiet_logs():
            try:
                return self._service.notify(
                    body=body,
                    title=subject,
                    notify_type=NotifyType.WARNING,
                    body_format=self._source_format,
                    overflow="upstream",
                )
            except Exception:
                return False

    @property
    def _most_bytes(self) -> int:
        """For mail, webhooks and Teams, Apprise states far less than they take."""
        if self._is_literal:
            return 100_000
        return 10_000 if self.scheme in _TEAMS else self._service.body_maxlen

    @property
    def _source_format(self) -> NotifyFormat:
        """Apprise turns text into HTML well, but its Markdown escapes would break our links."""
        return NotifyFormat.MARKDOWN if self._format == NotifyFormat.MARKDOWN else NotifyFormat.TEXT

    def _render(self, message: Message) -> tuple[str, str]:
        subject = message.subject
        if self._is_literal and message.about:
            # A mail program would decode "=?" as the start of an encoded word.
            subject += f": {message.about.replace('=?', '= ?')}"
        if self._source_format == NotifyFormat.MARKDOWN:
            return subject, "\n\n".join(self._markdown(line) for line in message.lines if line.text)
        return subject, "\n".join(map(self._plain, message.lines))

    def _plain(self, line: Line) -> str:
        return f"{line.text}: {line.link}" if line.link else self._defuse(line.text)

    def _markdown(self, line: Line) -> str:
        if line.link:
            return f"[{line.text}]({line.link})"
        return str(convert_between(NotifyFormat.TEXT, self._format, self._defuse(line.text)))

    def _defuse(self, text: str) -> str:
        """Chats read mentions, tags and links even in what Apprise sends as plain text."""
        if self._is_literal:
            return text
        return re.sub(r"(?<=@)|(?<=\])(?=\()", "\u200b", text).replace("<", "‹").replace(">", "›")


def open_channels(url: str) -> list[Channel]:
    """A channel for each recipient of the URL. None if Apprise does not accept it.

    Otherwise one bad address would fail every attempt, and the others would get each retry.
    """
    first = _service(url)
    if first is None:
        return []
    for name in ("targets", "channels", "rooms"):
        recipients = getattr(first, name, None)
        if isinstance(recipients, list) and len(recipients) > 1:
            services = [service for _ in recipients if (service := _service(url)) is not None]
            for service, recipient in zip(services, recipients, strict=True):
                setattr(service, name, [recipient])
            return list(map(Channel, services))
    return [Channel(first)]


def _service(url: str) -> NotifyBase | None:
    with quiet_logs():
        service = Apprise.instantiate(url)
    if service is not None and "rto=" not in url:
        service.socket_read_timeout = _READ_SECONDS
    return service
