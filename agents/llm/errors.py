"""How a call to a model can fail."""

from schemas.errors import BadInput, Fault, Outage


class Unreachable(Outage):
    """No connection could be made."""


class Busy(Outage):
    """The server asks for fewer calls."""


class OutOfQuota(Outage):
    """The account is empty."""


class TimedOut(Fault):
    """No whole reply came in time."""


class Rejected(Fault):
    """A 3xx or 4xx. If a harmless request gets one too, the key, address or model is wrong."""

    def __init__(self, reason: str, status: int = 400, words: str = "") -> None:
        super().__init__(reason)
        self.status = status
        self.words = words
        """All that the server said, in lower case. Not for showing: it may hold the key."""


class ContextExceeded(Rejected):
    """The server says that prompt and token limit do not fit the model's context."""


class TooLong(BadInput):
    """This input does not fit the model's context. A shorter one may."""


class Refusal(BadInput):
    """The model or its provider would not answer."""


class Filtered(Refusal):
    """The provider's content filter blocked the input."""
