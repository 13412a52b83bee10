"""Reads edu-sharing nodes. They carry editors' names, so only the needed fields are taken."""

import re
from typing import Any

from schemas.levels import is_meant_as_level

_GROUPS = ("properties", "ref", "additional_data")
_FLATTENED = re.compile(r"^(properties|additional_data)[._]")
_SIGNS_OF_A_NODE = frozenset(
    {"cclom:title", "cclom:general_description", "ccm:wwwurl", "cm:modified", "cm:name"}
)


def node_fields(data: dict[str, Any]) -> dict[str, Any] | None:
    """The fields of a learning object, or None if `data` is not a node.

    The node may be as the API returns it, or flattened as in `properties.cclom:title`.
    """
    flat = _flatten(data["node"] if isinstance(data.get("node"), dict) else data)
    if _SIGNS_OF_A_NODE.isdisjoint(flat) and ("id" in flat or "ref.id" not in flat):
        return None

    def values(name: str) -> list[Any]:
        found = flat.get(name)
        return found if isinstance(found, list) else [] if found is None else [found]

    def first(*names: str) -> Any:
        return next((each for name in names for each in values(name) if _is_set(each)), None)

    # Words such as "unchecked" stray into this field from others, and are no score.
    scores = filter(is_meant_as_level, values("ccm:oeh_quality_neutralness"))
    return {
        # A collection's reference has an id of its own, and `originalId` names the material.
        "id": first("originalid", "ref.id", "ref_id", "id", "sys:node-uuid"),
        "title": first("cclom:title", "title", "cm:name"),
        "description": "\n".join(map(str, filter(_is_set, values("cclom:general_description"))))
        or first("description"),
        "full_text": first("full_text"),
        "url": first("ccm:wwwurl", "url"),
        "publisher": first("ccm:oeh_publisher_combined", "publisher"),
        "disciplines": _disciplines(values("ccm:taxonid"), values("ccm:taxonid_displayname")),
        "modified_at": first("cm:modified", "modifiedat", "modified_at"),
        "editorial_score": next(scores, first("editorial_score")),
    }


def _flatten(node: dict[str, Any]) -> dict[str, Any]:
    flat = {_FLATTENED.sub("", name.lower()): value for name, value in node.items()}
    for group in _GROUPS:
        if isinstance(members := flat.get(group), dict):
            prefix = "ref." if group == "ref" else ""
            flat |= {prefix + name.lower(): value for name, value in members.items()}
    return flat


def _disciplines(ids: list[Any], names: list[Any]) -> list[Any]:
    """Names where the node has them. edu-sharing gives "" for an id that it does not know."""
    if len(ids) == len(names):
        names = [name or uri for uri, name in zip(ids, names, strict=True)]
    return list(filter(_is_set, names)) or list(filter(_is_set, ids))


def _is_set(value: object) -> bool:
    return value is not None and value != ""
