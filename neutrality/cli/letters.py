"""`neutrality dead-letters`."""

import sys
from collections.abc import AsyncIterator, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from neutrality.cli.start import on_cluster, start
from schemas.errors import UserError

if TYPE_CHECKING:
    from schemas.dead_letters import DeadLetter
    from streams.cluster import Cluster

dead_letters = typer.Typer(
    help="List, show and replay the messages that an agent could not process.",
    no_args_is_help=True,
)
StageOption = Annotated[str | None, typer.Option(help="Only the letters of this agent.")]


@dead_letters.command("list")
def list_letters(
    stage: StageOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON Lines.")] = False,
) -> None:
    """List the letters that have not been replayed: id, agent, object and reason."""
    from neutrality.files.output import write_line

    async def work(cluster: "Cluster") -> None:
        count = 0
        async for letter in _chosen(cluster, (), stage):
            count += 1
            if as_json:
                write_line(letter)
            else:
                print(_headline(letter))
        print(f"Dead letters: {count}.", file=sys.stderr)

    on_cluster(start(), work)


@dead_letters.command()
def show(id: Annotated[str, typer.Argument(help="A letter's id, as `list` prints it.")]) -> None:
    """Print a letter's reason on stderr, and the original message on stdout."""
    from neutrality.dead_letters import original_of

    async def work(cluster: "Cluster") -> None:
        async for letter in _chosen(cluster, [id], None):
            print(_headline(letter), file=sys.stderr)
            _, original = await original_of(cluster, letter)
            if sys.stdout.isatty():
                print(_printable(original.decode(errors="backslashreplace")))
            else:
                sys.stdout.buffer.write(original)

    on_cluster(start(), work)


@dead_letters.command()
def replay(
    ids: Annotated[list[str] | None, typer.Argument(help="The letters' ids.")] = None,
    stage: StageOption = None,
    everything: Annotated[bool, typer.Option("--all", help="Every letter.")] = False,
) -> None:
    """Send originals again, after a fix. One that fails again becomes a new letter."""
    from neutrality import dead_letters
    from streams.publisher import open_publisher

    if not (ids or stage or everything):
        raise UserError("Name the letters to replay, or give --stage or --all.")

    async def work(cluster: "Cluster") -> None:
        # Listed first, or a letter that fails again at once would be replayed without end.
        letters = [letter async for letter in _chosen(cluster, ids or (), stage)]
        async with open_publisher(cluster) as publisher:
            for letter in letters:
                await dead_letters.replay(cluster, publisher, letter)
        print(f"Replayed: {len(letters)}.", file=sys.stderr)

    on_cluster(start(), work)


async def _chosen(
    cluster: "Cluster", ids: Sequence[str], stage: str | None
) -> AsyncIterator["DeadLetter"]:
    from neutrality.dead_letters import open_letters

    wanted, missing = set(ids), set(ids)
    async for letter in open_letters(cluster):
        if (not wanted or letter.id in wanted) and stage in (None, letter.stage):
            missing.discard(letter.id)
            yield letter
    if missing:
        raise UserError(f"There is no dead letter {min(missing)}, or it has been replayed.")


def _headline(letter: "DeadLetter") -> str:
    columns = (letter.id, letter.stage, letter.object_id or "-", letter.reason)
    return "\t".join(map(_printable, columns))


def _printable(text: str) -> str:
    """Strangers wrote this, so it must not steer the terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)
