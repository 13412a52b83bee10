"""Holds rows on disk, so that memory does not grow with the file."""

import pickle
import tempfile
from collections.abc import Iterator
from typing import Generic, Self, TypeVar

from schemas.errors import UserError

T = TypeVar("T")

_IN_MEMORY_BYTES = 1 << 20


class Spool(Generic[T]):
    """Add all items first. Then read them in order, or by the keys that `add` gave."""

    def __enter__(self) -> Self:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add(self, item: T) -> int:
        key = self._file.tell()
        try:
            pickle.dump(item, self._file)
            self._file.flush()
        except OSError as error:
            raise UserError(
                f"Cannot write a temporary file: {error.strerror}. Set TMPDIR to another folder."
            ) from error
        return key

    def get(self, key: int) -> T:
        self._file.seek(key)
        item: T = pickle.load(self._file)
        return item

    def __iter__(self) -> Iterator[T]:
        key, end = 0, self._file.seek(0, 2)
        while key < end:
            yield self.get(key)
            key = self._file.tell()
