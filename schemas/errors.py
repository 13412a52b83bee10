"""How a failure is handled. Foreign errors are translated to one of these where they arise."""


class UserError(Exception):
    """Something that the operator must mend. The command prints the message and stops."""


class BadInput(Exception):
    """This record can never succeed: it becomes a dead letter, and the stream goes on."""


class Outage(Exception):
    """A service is down, busy or out of quota. It is waited out, however long that takes."""

    def __init__(self, reason: str, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class Fault(Exception):
    """A failure that may lie with the service or with the record, such as a 500 or a time-out.

    It is waited out like an outage, unless other records succeed in the meantime.
    """
