"""`neutrality train`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from neutrality.cli.start import start
from schemas.errors import UserError


def train(
    files: Annotated[list[Path], typer.Argument(help="German texts with labels; - for stdin.")],
    out: Annotated[Path, typer.Option(help="Write the weights to this file.")] = Path(
        "builtin-weights.npz"
    ),
    label: Annotated[
        str | None,
        typer.Option(
            help="The column with a level from 0 to 5, or `slanted` and `neutral`. Unset: the "
            "editorial score, else `level`, `intended_level` or `label`."
        ),
    ] = None,
    group: Annotated[
        str | None,
        typer.Option(
            help="The column that names related texts, which cross-validation keeps together. "
            "Unset: `doc`, `pair` or `topic`."
        ),
    ] = None,
    false_alerts: Annotated[
        float, typer.Option(min=0, max=0.5, help="The share of harmless texts that may alert.")
    ] = 0.03,
    method: Annotated[
        Literal["logistic", "naive-bayes", "svm"], typer.Option(help="Whose weights to write.")
    ] = "logistic",
    predictions: Annotated[
        Path | None,
        typer.Option(help="Write each method's cross-validated predictions here, for `evaluate`."),
    ] = None,
) -> None:
    """Train the built-in rater on your own labels, beside naive Bayes and an SVM."""
    from rich.console import Console

    from agents.rating.builtin import training
    from agents.rating.builtin.weights import save_weights
    from neutrality.cli.train import labelled
    from neutrality.files.problems import Problems

    start()
    with Problems() as problems:
        texts = labelled.LabelledTexts(label, group)
        for file in files:
            texts.read(file, problems)
        for reason, count in texts.left_out.items():
            typer.echo(f"Left out: {count:,} ({reason}).", err=True)
        trained = training.train(texts.examples, false_alerts)
        Console().print(labelled.report(trained))
        try:
            save_weights(trained[method].weights, out)
            if predictions:
                predictions.write_bytes(b"".join(labelled.predictions(texts.examples, trained)))
        except OSError as error:
            raise UserError(f"Cannot write {error.filename or out}: {error.strerror}.") from error
        typer.echo(f"To use the weights, set NEUTRALITY_BUILTIN_WEIGHTS={out.resolve()}", err=True)
