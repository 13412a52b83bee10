"""Groups the learning objects of a file, by the service's rule."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator

from agents.enrichment.text.cleaning import clean, clean_line
from agents.similarity.document import Document, document_of
from agents.similarity.groups import Dispute, Groups
from agents.similarity.matching import Match, evidence, is_worth_showing, verify
from agents.similarity.settings import GroupingSettings
from neutrality.cli.group.source import criterion, with_vectors
from neutrality.files.objects import learning_object
from neutrality.files.output import write_lines
from neutrality.files.problems import Problems
from neutrality.files.row import Row
from schemas.incoming import Deletion
from schemas.scored import NeutralityScore


def group_objects(rows: Iterable[Row], problems: Problems, settings: GroupingSettings) -> None:
    """Prints one line for each group, in the order of their first members."""
    by_id = _read(rows, problems)
    ids, documents = list(by_id), with_vectors(list(by_id.values()), settings)
    threshold = settings.copy_threshold
    groups = Groups(threshold)
    members: defaultdict[int, list[int]] = defaultdict(list)
    disputed: defaultdict[int, list[tuple[int, Dispute]]] = defaultdict(list)
    for item, document in enumerate(documents):
        placed, disputes = groups.place(item, document)
        members[placed.representative].append(item)
        disputed[placed.representative] += [
            (item, each) for each in disputes if is_worth_showing(each.match, threshold)
        ]

    def compared(item: int, other: int, match: Match | None = None) -> dict[str, object]:
        pair = documents[item], documents[other]
        found = evidence(*pair, match or verify(*pair, threshold))
        return {"id": ids[item], "compared_with": ids[other], **found._asdict()}

    def lines() -> Iterator[dict[str, object]]:
        for first, items in members.items():
            yield {
                "representative": ids[first],
                "members": [ids[item] for item in items],
                "criterion": criterion(settings),
                "evidence": [compared(item, first) for item in items[1:]],
                "disputed": [compared(item, *dispute) for item, dispute in disputed[first]],
            }

    write_lines(lines())
    with_copies = sum(len(items) > 1 for items in members.values())
    print(
        f"Objects: {len(ids):,}. Groups: {len(members):,}, {with_copies:,} of them with copies.",
        file=sys.stderr,
    )


def _read(rows: Iterable[Row], problems: Problems) -> dict[str, Document]:
    """Of two rows with one id the later counts, as in the stream."""
    found: dict[str, Document] = {}
    for row in rows:
        with problems.at(row):
            if "texts" in row.fields:
                score = NeutralityScore.model_validate(row.fields)
                found[score.id] = document_of(score)
            elif isinstance(sent := learning_object(row, problems), Deletion):
                found.pop(sent.id, None)
            else:
                source = str(row.get("text_source") or "given")
                found[sent.id] = Document(
                    clean(sent.description),
                    clean(sent.full_text),
                    source,
                    clean_line(sent.title),
                    sent.url,
                )
    return found
