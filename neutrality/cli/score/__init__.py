"""`neutrality score`."""

from pathlib import Path
from typing import Annotated

import typer

from neutrality.cli.start import start
from schemas.errors import UserError


def score(
    file: Annotated[
        Path,
        typer.Argument(
            help="The output of `rate`, or rows of {id, answers, overall}; - for stdin."
        ),
    ],
    rule: Annotated[
        str | None,
        typer.Option(
            help="default, study, study-percent, study-strict, point-table, or a rule file."
        ),
    ] = None,
    compare: Annotated[
        list[str] | None,
        typer.Option(help="Another rule: show how values, levels and ranks move. Repeats."),
    ] = None,
    json: Annotated[
        bool, typer.Option("--json", help="With --compare: a JSON line per object, not tables.")
    ] = False,
) -> None:
    """Score stored answers again, or compare rules. Calls no model."""
    from agents.scoring.rules import load_rule
    from neutrality.files.answers import other_columns, scored_rows
    from neutrality.files.output import write_line
    from neutrality.files.problems import Problems

    settings = start(rule=rule)
    rules = {each.label: each for each in map(load_rule, [settings.rule, *(compare or ())])}
    if compare and len(rules) == 1:
        raise UserError("Compare with another rule than the one that --rule names.")
    with Problems() as problems:
        rows = scored_rows(file, list(rules.values()), problems)
        if not compare:
            for row, (scored,) in rows:
                write_line(vars(scored) | other_columns(row))
            return

        from rich.console import Console

        from neutrality.cli.score.comparison import compare_rules

        comparison = compare_rules(list(rules), (scores for _, scores in rows))
        if json:
            for line in comparison.rows():
                write_line(line)
        else:
            Console().print(*comparison.tables())
