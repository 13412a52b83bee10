"""Text from files and from strangers must not steer the terminal."""


def printable(text: str) -> str:
    """The text on one line, with each control code spelled out, as in `\\x1b`."""
    return "".join(
        char if char.isprintable() else " " if char.isspace() else repr(char)[1:-1] for char in text
    )
