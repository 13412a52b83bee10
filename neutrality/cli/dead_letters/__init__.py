"""`neutrality dead-letters`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from neutrality.cli.start import on_cluster, start
from neutrality.files.terminal import printable
from schemas.errors import UserError

if TYPE_CHECKING:
    from streams.cluster import Cluster

commands = typer.Typer(
    help="List, show and replay the messages that an agent could not process.",
    no_args_is_help=True,
)
StageOption = Annotated[str | None, typer.Option(help="Only the letters of this agent.")]


@commands.command("list")
def list_letters(
    stage: StageOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON Lines.")] = False,
) -> None:
    """List the letters that have not been replayed: id, agent, object and reason."""
    from neutrality.cli.dead_letters.letters import headline, open_letters
    from neutrality.files.output import write_line

    async def work(cluster: "Cluster") -> None:
        count = 0
        async for letter in open_letters(cluster, stage=stage):
            count += 1
            if as_json:
                write_line(letter)
            else:
                print(headline(letter))
        print(f"Dead letters: {count}.", file=sys.stderr)

    on_cluster(start(), work)


@commands.command()
def show(id: Annotated[str, typer.Argument(help="A letter's id, as `list` prints it.")]) -> None:
    """Print a letter's reason on stderr, and the original message on stdout."""
    from neutrality.cli.dead_letters.letters import headline, open_letters, original_of

    async def work(cluster: "Cluster") -> None:
        async for letter in open_letters(cluster, [id]):
            print(headline(letter), file=sys.stderr)
            _, original = await original_of(cluster, letter)
            if sys.stdout.isatty():
                print(printable(original.decode(errors="backslashreplace")))
            else:
                sys.stdout.buffer.write(original)

    on_cluster(start(), work)


@commands.command()
def replay(
    ids: Annotated[list[str] | None, typer.Argument(help="The letters' ids.")] = None,
    stage: StageOption = None,
    everything: Annotated[bool, typer.Option("--all", help="Every letter.")] = False,
) -> None:
    """Send originals again, after a fix. One that fails again becomes a new letter."""
    from neutrality.cli.dead_letters.letters import open_letters, send_again
    from streams.publisher import open_publisher

    if not (ids or stage or everything):
        raise UserError("Name the letters to replay, or give --stage or --all.")

    async def work(cluster: "Cluster") -> None:
        # Listed first, or a letter that fails again at once would be replayed without end.
        letters = [letter async for letter in open_letters(cluster, ids or (), stage)]
        async with open_publisher(cluster) as publisher:
            for letter in letters:
                await send_again(cluster, publisher, letter)
        print(f"Replayed: {len(letters)}.", file=sys.stderr)

    on_cluster(start(), work)
