"""Which records of one partition are finished, and so what may be committed."""

from collections import deque
from itertools import accumulate, pairwise
from typing import NamedTuple

_PREFIX = "open:"
_MOST_METADATA = 4000  # brokers refuse more than 4,096 bytes by default


class Commit(NamedTuple):
    offset: int
    """The first record that is not finished."""
    metadata: str
    """The steps from `offset` to each later unfinished record, and last to the end of what was
    fetched. The next owner skips all between them, so one slow record does not repeat the rest."""


class OffsetTracker:
    """Lives for one assignment of a partition. Offsets may have holes."""

    def __init__(self, committed: Commit | None = None) -> None:
        offset, metadata = committed or Commit(0, "")
        steps = metadata.removeprefix(_PREFIX).split(",") if metadata.startswith(_PREFIX) else []
        *inherited, self._end = accumulate(map(int, steps), initial=offset)
        self._inherited = deque(inherited)  # left unfinished by the last owner, not yet fetched
        self._open: dict[int, float] = {}
        self._position = offset

    def track(self, offset: int, now: float) -> bool:
        """Note a fetched record. False if the last owner has finished it."""
        if offset < self._position:  # the broker lost its log's tail, and offsets are used again
            self._end = offset
            self._inherited.clear()
        self._position = offset + 1
        is_open = offset >= self._end
        while self._inherited and self._inherited[0] <= offset:
            is_open |= self._inherited.popleft() == offset
        self._end = max(self._end, offset + 1)
        if is_open:
            self._open[offset] = now
        return is_open

    def store_offset(self, offset: int) -> None:
        """The record is finished, so the next commit may pass it."""
        self._open.pop(offset, None)

    @property
    def oldest(self) -> float | None:
        """When the oldest unfinished record was fetched."""
        return next(iter(self._open.values()), None)

    def lag(self, position: int, end: int) -> int:
        """Unfinished records, for a consumer at `position` in a partition that ends at `end`."""
        return len(self._open) + len(self._inherited) + max(0, end - max(position, self._end))

    def commit(self) -> Commit:
        marks = sorted([*self._open, *self._inherited, self._end])
        steps = ",".join(str(later - earlier) for earlier, later in pairwise(marks))
        if len(steps) > _MOST_METADATA:
            # The last mark that fits becomes the end, and all after it counts as unfinished.
            steps = steps[:_MOST_METADATA].rpartition(",")[0]
        return Commit(marks[0], _PREFIX + steps if steps else "")
