"""`neutrality group`."""

from pathlib import Path
from typing import Annotated

import typer

from neutrality.cli.start import start


def group(
    file: Annotated[
        Path,
        typer.Argument(
            help="Learning objects, the output of `enrich` or `rate`, or labelled pairs "
            "(text_a, text_b, and label or score). `-` is standard input."
        ),
    ],
    threshold: Annotated[
        float | None,
        typer.Option(
            help="The least similarity of copies. Unset: NEUTRALITY_COPY_THRESHOLD, or 0.95 "
            "with embeddings."
        ),
    ] = None,
    embeddings_url: Annotated[
        str | None, typer.Option(help="An OpenAI-compatible server. Unset: lexical vectors.")
    ] = None,
    embeddings_model: Annotated[str | None, typer.Option(help="The model on that server.")] = None,
    precision: Annotated[
        float, typer.Option(min=0, max=1, help="Pairs: the least precision to tune for.")
    ] = 0.99,
    same_from: Annotated[
        float, typer.Option(help="Pairs with a score: the least one that means the same.")
    ] = 4,
    json: Annotated[bool, typer.Option("--json", help="Pairs: print the report as JSON.")] = False,
) -> None:
    """Group the copies in a file, or tune the threshold on labelled pairs."""
    from neutrality.cli.group.objects import group_objects
    from neutrality.cli.group.source import EMBEDDINGS_THRESHOLD, open_rows
    from neutrality.files.problems import Problems

    settings = start(
        copy_threshold=threshold, embeddings_url=embeddings_url, embeddings_model=embeddings_model
    )
    # The setting is a share of words, which says nothing about a model's cosine.
    if settings.embeddings_url and threshold is None:
        settings = settings.model_copy(update={"copy_threshold": EMBEDDINGS_THRESHOLD})
    with Problems() as problems:
        rows, are_pairs = open_rows(file, problems)
        if are_pairs:
            from neutrality.cli.group.labelled import tune_pairs

            tune_pairs(rows, problems, settings, precision, same_from, as_json=json)
        else:
            group_objects(rows, problems, settings)
