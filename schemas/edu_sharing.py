"""Reads edu-sharing nodes. They carry editors' names, so only the needed fields are taken."""

import re
from typing import Any

_PROPERTIES = {
    "title": "cclom:title",
    "description": "cclom:general_description",
    "url": "ccm:wwwurl",
    "publisher": "ccm:oeh_publisher_combined",
    "modified_at": "cm:modified",
}


def node_fields(data: dict[str, Any]) -> dict[str, Any] | None:
    """The fields of a learning object, or None if `data` is not a node."""
    node = data["node"] if isinstance(data.get("node"), dict) else data
    properties, ref = node.get("properties"), node.get("ref")
    if not isinstance(properties, dict) or not isinstance(ref, dict):
        return None

    def values(name: str) -> list[Any]:
        found = properties.get(name)
        return [each for each in (found if isinstance(found, list) else [found]) if each]

    fields: dict[str, Any] = {
        field: next(iter(values(name)), None) for field, name in _PROPERTIES.items()
    }
    # A collection's reference has an id of its own, and `originalId` names the material.
    fields["id"] = node.get("originalId") or ref.get("id")
    fields["title"] = fields["title"] or node.get("title")
    fields["modified_at"] = fields["modified_at"] or node.get("modifiedAt")
    fields["disciplines"] = values("ccm:taxonid_DISPLAYNAME") or values("ccm:taxonid")
    # Words such as "unchecked" stray into this field from others, and are no score.
    scores = [each for each in values("ccm:oeh_quality_neutralness") if re.search(r"\d", str(each))]
    fields["editorial_score"] = next(iter(scores), None)
    return fields
