"""Finds the JSON in what a model wrote."""

import re
from contextlib import suppress

from pydantic_core import from_json

_THINKING_ENDS = re.compile(
    r"</(?:\w+:)?(?:think|thinking|thought|reasoning)>|\[/THINK]|<channel\|>"
    r"|<\|channel\|>final[^{]{0,40}?<\|message\|>"
)
_FENCE = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)


def unwrap(content: str) -> str:
    """The content without the thinking before it and one fence around it.

    The JSON must be all that is left. One that is picked out of prose could be a draft, or a
    quote of what the text wants to be told.
    """
    content = content.removeprefix("\ufeff").strip()
    if content.startswith("{"):
        return content
    for start in (0, *(end.end() for end in _THINKING_ENDS.finditer(content))):
        rest = content[start:].strip()
        rest = fenced[1].strip() if (fenced := _FENCE.fullmatch(rest)) else rest
        with suppress(ValueError):
            from_json(rest)
            return rest
    return content
