"""Stored answers, for tests of scoring."""

import json

from schemas.rated import RatedObject


def answers(rating=4, confidence=4, **others):
    """24 answers. `q7=(1, 3)` sets one's rating and confidence, and None makes it N/A."""
    given = [others.get(f"q{n}", (rating, confidence)) or (None, None) for n in range(1, 25)]
    return [
        {"question": number, "rating": rating, "confidence": confidence if rating else None}
        for number, (rating, confidence) in enumerate(given, 1)
    ]


def rated(publisher="", **texts):
    return RatedObject(id="a", rater="test", publisher=publisher, texts=texts)


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def lines(output):
    return [json.loads(line) for line in output.splitlines()]
