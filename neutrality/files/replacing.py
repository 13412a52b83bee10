"""Writes a file whole, or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from schemas.errors import UserError


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A new file, which takes the place of `path` if the block ends well. Raises UserError."""
    target = Path(os.path.realpath(path))  # a link goes on pointing at the file
    draft = target.with_name(f".neutrality-{secrets.token_hex(4)}.part")
    try:
        exists = target.exists()
        if exists and not target.is_file():
            raise UserError(f"Cannot write {path}: it is not a plain file.")
        if exists and not os.access(target, os.W_OK):
            raise UserError(f"Cannot write {path}: it is read-only.")
        with draft.open("xb") as file:
            if exists:
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()
