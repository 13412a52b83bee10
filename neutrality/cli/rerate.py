"""`neutrality rerate`."""

import sys
from itertools import islice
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
    from agents.evaluation import reader
    from schemas.rated import unrated
    from streams.publisher import open_publisher
    from streams.records import Output
    from streams.topics import Topic

    settings = start()
    with reader.reading(settings.data_dir) as db:
        scores = (score for score, _ in reader.pairs(db)) if pairs_only else reader.all_scores(db)
        objects = (unrated(score, score.texts).model_copy(update={"retry": 0}) for score in scores)

        async def work(cluster: "Cluster") -> None:
            sent = 0
            async with open_publisher(cluster) as publisher:
                while batch := list(islice(objects, 500)):
                    await publisher.send_all(Output(Topic.ENRICHED, each) for each in batch)
                    sent += len(batch)
            print(f"Objects sent to rating: {sent}.", file=sys.stderr)

        on_cluster(settings, work)
