"""`neutrality rerate`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from neutrality.cli.start import on_cluster, start

if TYPE_CHECKING:
    from streams.cluster import Cluster


def rerate(
    pairs_only: Annotated[
        bool, typer.Option("--pairs-only", help="Only objects that an editor has scored.")
    ] = False,
) -> None:
    """Rate and score the stored objects again, after a change of model or rule.

    Run it where evaluation keeps its store. The running agents do the work, with their settings.
    """
    from agents.evaluation.store import queries
    from agents.evaluation.store.connection import reading
    from neutrality.rerating import rate_again

    settings = start()
    with reading(settings.data_dir) as db:
        scores = (score for score, _ in queries.pairs(db)) if pairs_only else queries.scores(db)

        async def work(cluster: "Cluster") -> None:
            print(f"Objects sent to rating: {await rate_again(cluster, scores)}.", file=sys.stderr)

        on_cluster(settings, work)
