"""The `neutrality` command.

Each command is a function in the module of its name. A larger one is a package, with its logic
beside it. A command imports what it needs when it is called, so that `--help` stays quick.
"""

import sys
from importlib import import_module
from typing import Annotated

import typer

from neutrality.cli.dead_letters import commands as letter_commands
from neutrality.files.terminal import printable
from schemas.errors import UserError

_COMMANDS = (
    "demo",
    "run",
    "publish",
    "sync",
    "enrich",
    "rate",
    "score",
    "export",
    "evaluate",
    "compare",
    "sample",
    "calibrate",
    "train",
    "group",
    "rerate",
)

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

for name in _COMMANDS:
    app.command()(getattr(import_module(f"{__name__}.{name}"), name))
app.add_typer(letter_commands, name="dead-letters")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"neutrality-stream {version('neutrality-stream')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the release and exit.")
    ] = False,
) -> None:
    """Rate learning objects for neutrality, and measure agreement with editors."""


def main() -> None:
    try:
        app(prog_name="neutrality")
    except UserError as error:
        sys.exit(f"Error: {printable(str(error))}")
