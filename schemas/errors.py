"""Our errors. An error's branch of the tree says how the failure is handled.

* NeutralityError
  x UserError               stops the command
    + KafkaUnreachable
  x BadInput                makes a dead letter
  x Outage                  is waited out
  x Fault                   is waited out, unless other records pass meanwhile

Foreign errors are translated to one of these where they arise.
"""


class NeutralityError(Exception):
    """The base of all our errors. Raise one of its subclasses."""


class UserError(NeutralityError):
    """Something that the operator must mend. The command prints the message and stops."""


class KafkaUnreachable(UserError):
    """No broker answers. That stops a command at its start, and is waited out later on."""


class BadInput(NeutralityError):
    """This record can never succeed: it becomes a dead letter, and the stream goes on."""


class Outage(NeutralityError):
    """A service is down, busy or out of quota. It is waited out, however long that takes."""

    def __init__(self, reason: str, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class Fault(NeutralityError):
    """A failure that may lie with the service or with the record, such as a 500 or a time-out.

    It is waited out like an outage, unless other records succeed in the meantime.
    """
