"""Groups the learning objects of a file, by the service's rule."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator

from agents.enrichment.text.cleaning import clean, clean_line
from agents.evaluation.grouping.groups import Dispute, Groups
from agents.evaluation.grouping.material import Material, material_of
from agents.evaluation.grouping.pairs import Verdict, evidence, is_worth_showing, verify
from agents.evaluation.grouping.settings import GroupingSettings
from neutrality.files.objects import learning_object
from neutrality.files.output import write_lines
from neutrality.files.problems import Problems
from neutrality.files.rows import Row
from neutrality.grouping.source import criterion, with_vectors
from schemas.incoming import Deletion
from schemas.scored import NeutralityScore


def group_objects(rows: Iterable[Row], problems: Problems, settings: GroupingSettings) -> None:
    """Prints one line for each group, in the order of their first members."""
    by_id = _read(rows, problems)
    ids, materials = list(by_id), with_vectors(list(by_id.values()), settings)
    threshold = settings.copy_threshold
    groups = Groups(threshold)
    members: defaultdict[int, list[int]] = defaultdict(list)
    disputed: defaultdict[int, list[tuple[int, Dispute]]] = defaultdict(list)
    for item, material in enumerate(materials):
        placed, disputes = groups.place(item, material)
        members[placed.representative].append(item)
        disputed[placed.representative] += [
            (item, each) for each in disputes if is_worth_showing(each.verdict, threshold)
        ]

    def compared(item: int, other: int, verdict: Verdict | None = None) -> dict[str, object]:
        pair = materials[item], materials[other]
        found = evidence(*pair, verdict or verify(*pair, threshold))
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


def _read(rows: Iterable[Row], problems: Problems) -> dict[str, Material]:
    """Of two rows with one id the later counts, as in the stream."""
    found: dict[str, Material] = {}
    for row in rows:
        with problems.at(row):
            if "texts" in row.fields:
                score = NeutralityScore.model_validate(row.fields)
                found[score.id] = material_of(score)
            elif isinstance(sent := learning_object(row), Deletion):
                found.pop(sent.id, None)
            else:
                source = str(row.get("text_source") or "given")
                found[sent.id] = Material(
                    clean(sent.description),
                    clean(sent.full_text),
                    source,
                    clean_line(sent.title),
                    sent.url,
                )
    return found
