"""JSON Lines on standard output."""

import os
import signal
import sys
from collections.abc import Iterable
from typing import Any

from pydantic_core import to_json

from schemas.errors import UserError


def write_line(value: Any) -> None:
    write_lines([value])


def write_lines(values: Iterable[Any]) -> None:
    """Write each model or dict as one line of UTF-8 JSON.

    If the reader has gone, as after `| head`, the command ends without a message.
    """
    try:
        for value in values:
            sys.stdout.buffer.write(to_json(value, inf_nan_mode="null") + b"\n")
        sys.stdout.buffer.flush()
    except OSError as error:
        # Python flushes once more at its exit, and would report the same error.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            raise SystemExit(128 + signal.SIGPIPE) from None
        raise UserError(f"Cannot write the output: {error.strerror}.") from error
