"""The rater that is used when no model is set."""

import asyncio
from pathlib import Path

from agents.rating.builtin.findings import heaviest_sentences
from agents.rating.builtin.screen import Screen
from agents.rating.builtin.weights import SHIPPED, load_weights
from schemas.enriched import EnrichedObject, TextKind
from schemas.levels import ALERT_LEVEL
from schemas.rated import RatedText

NEUTRAL_WORDING = 4
"""Level 5 depends on the creator, which the words do not tell."""
NOT_GERMAN = "Der eingebaute Bewerter kann nur deutschen Fließtext beurteilen."

# A longer text takes more than a few milliseconds, for which the event loop should not wait.
_THREAD_FROM_CHARS = 5_000


class BuiltinRater:
    """Gives no answers, and only two levels: 2 for "an editor should look", else 4."""

    def __init__(self, weights: Path | None = None) -> None:
        loaded = load_weights(weights or SHIPPED)
        self.name = f"builtin@{loaded.checksum}"
        self._screen = Screen(loaded)

    async def rate(self, enriched: EnrichedObject, kind: TextKind) -> RatedText:
        text = enriched.texts[kind]
        if len(text) < _THREAD_FROM_CHARS:
            return self.rate_text(text, kind)
        return await asyncio.to_thread(self.rate_text, text, kind)

    def rate_text(self, text: str, kind: TextKind = "description") -> RatedText:
        reading = self._screen.read(text)
        if reading is None:
            return RatedText(note=NOT_GERMAN, chars_read=len(text))
        if not reading.alerts:
            return RatedText(overall=NEUTRAL_WORDING, chars_read=len(text))
        findings = heaviest_sentences(text, kind, reading)
        return RatedText(overall=ALERT_LEVEL, findings=findings, chars_read=len(text))
