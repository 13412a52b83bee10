"""A seeded stream of objects, changes, deletions, editorial scores and poison, with its truth."""

import json
import random
import string
from dataclasses import dataclass, field

from streams.topics import Topic

OBJECTS, EDITORIAL = Topic.LEARNING_OBJECTS, Topic.EDITORIAL_SCORES
POISON = [
    (OBJECTS, b"\xff\xfe\x00"),
    (OBJECTS, b'{"title": "no id"}'),
    (OBJECTS, b"[" * 50_000),
    (EDITORIAL, b'{"id": "0", "score": 9}'),
    (Topic.ENRICHED, b"null"),
    (Topic.RATED, b'{"id": "no rater"}'),
]
_START_MS = 1_700_000_000_000


@dataclass
class Workload:
    """The test model gives a text the level of its marker, so the truth is known beforehand."""

    messages: list = field(default_factory=list)
    """(topic, bytes), in the order to send them."""
    texts: dict = field(default_factory=dict)
    """Each live object's latest text."""
    levels: dict = field(default_factory=dict)
    """Its level, or None if the model never rates it."""
    editorial: dict = field(default_factory=dict)
    seen_levels: dict = field(default_factory=dict)
    """The level of the text that the editor saw: the first, if the score came before any."""
    deleted: set = field(default_factory=set)

    def add(self, topic, time_field, **event):
        event[time_field] = _START_MS + len(self.messages)
        self.messages.append((topic, json.dumps(event).encode()))

    def publish(self, draw, id, bad=None):
        level = None if bad else draw.choices([1, 2, 3, 4, 5], [1, 2, 3, 14, 10])[0]
        words = ("".join(draw.choices(string.ascii_lowercase, k=7)) for _ in range(20))
        self.texts[id] = " ".join([*words, f"#bad:{bad}" if bad else f"#L{level}"])
        self.levels[id] = level
        self.seen_levels.setdefault(id, level)
        self.add(OBJECTS, "modified_at", id=id, title=id, description=self.texts[id])

    def delete(self, id):
        del self.texts[id], self.levels[id]
        self.deleted.add(id)
        self.add(OBJECTS, "modified_at", id=id, deleted=True)

    def judge(self, draw, id):
        self.editorial[id] = draw.choices([1, 3, 4, 5], [1, 1, 5, 5])[0]
        if id in self.levels:
            self.seen_levels[id] = self.levels[id]
        self.add(EDITORIAL, "rated_at", id=id, score=self.editorial[id])

    @property
    def pairs(self):
        return [
            (score, self.seen_levels[id])
            for id, score in self.editorial.items()
            if self.levels.get(id)
        ]

    @property
    def must_alert(self):
        """An object that an editor has scored may alert or not, by what came first."""
        low = {id for id, level in self.levels.items() if level and level <= 2}
        return low - self.editorial.keys()


def make_workload(seed, objects):
    draw, load = random.Random(seed), Workload()
    for n in range(objects):
        load.publish(draw, str(n))
        # Mostly a recent object, so that both versions are in flight together.
        other = str(max(0, n - int(draw.expovariate(1 / 20))))
        chance = draw.random()
        if chance < 0.1 and other in load.texts:
            load.publish(draw, other)
        elif chance < 0.12 and other in load.texts:
            load.delete(other)
        elif chance < 0.5:
            load.judge(draw, str(max(0, n + draw.randint(-30, 30))))
    for bad in ("refusal", "cut_off"):
        load.publish(draw, bad, bad)
    for poison in POISON:
        load.messages.insert(draw.randrange(len(load.messages)), poison)
    return load
