"""Lists every node changed since a time, through a search that lists only 10,000.

The search takes a lower bound and an offset. Raising the bound is safe. An offset is not, since
a node that changes moves to the end and those behind it move up. So offsets are used only among
nodes with one timestamp, and there each page must overlap the one before.
"""

from collections.abc import AsyncIterator
from typing import NamedTuple

from agents.edu_sharing.search import MAX_RESULTS, Node, Query, Search


class Step(NamedTuple):
    nodes: list[Node]
    reached: int
    """Every node changed before this time has been listed."""
    unreachable: int = 0


async def walk(search: Search, since: int) -> AsyncIterator[Step]:
    """Some nodes come more than once."""
    while True:
        first = await search.page(Query(since), 0)
        reached = max(since, _reached(first.nodes).modified)
        yield Step(first.nodes, reached)
        if len(first.nodes) >= first.total:
            return
        if reached == since:
            async for step in _one_timestamp(search, since):
                yield step
            if not (await search.newest(since + 1)).total:
                return
            reached += 1
        since = reached


async def _one_timestamp(search: Search, time: int) -> AsyncIterator[Step]:
    """The nodes changed at `time`, such as a bulk import or a migration leaves behind."""
    listed: set[str] = set()
    query, overflowed = Query(time), False
    while True:
        last = query
        async for nodes, is_end in _by_offset(search, query):
            yield Step(nodes, time)
            listed.update(node.id for node in nodes if node.modified == time)
            last = _reached(nodes) if nodes else last
            if is_end or last.modified > time:
                break
        else:
            # Over 10,000. The other end gives as many again, and creation times give the rest.
            overflowed = True
            if not query.ties_reversed:
                onward = Query(time, max(last.created, query.created + 1))
                query = query._replace(ties_reversed=True)
                continue
            if last.created >= query.created and len(listed) < await _count(search, time):
                query = onward
                continue
        break
    if overflowed and (missing := await _count(search, time) - len(listed)) > 0:
        yield Step([], time, unreachable=missing)


async def _by_offset(search: Search, query: Query) -> AsyncIterator[tuple[list[Node], bool]]:
    """Pages, each with whether it is the last. Ends without a last at the search's limit."""
    listed: set[str] = set()
    skip, overlaps = 0, False
    while skip < MAX_RESULTS:
        nodes, total = await search.page(query, skip)
        moved_up = nodes[0].id not in listed if nodes else total <= skip
        if moved_up and overlaps and skip:
            skip = max(0, skip - search.page_size)
            continue
        listed.update(node.id for node in nodes)
        end = skip + (len(nodes) or search.page_size)
        yield nodes, end >= total
        overlaps = len(nodes) > 1 and end < MAX_RESULTS
        skip = end - len(_tail(nodes)) if overlaps else end


async def _count(search: Search, time: int) -> int:
    return (await search.newest(time)).total - (await search.newest(time + 1)).total


def _reached(nodes: list[Node]) -> Query:
    """How far a page has come. A node may show a newer time than the index has sorted it by."""
    return min((Query(node.modified, node.created) for node in _tail(nodes)), default=Query(0))


def _tail(nodes: list[Node]) -> list[Node]:
    return nodes[-min(5, len(nodes) // 2) :]
