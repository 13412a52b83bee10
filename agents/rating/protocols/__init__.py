"""The ways to ask a model: what is sent, and how the reply is checked."""

from agents.rating.protocols import compact, study
from agents.rating.protocols.base import RatingProtocol
from agents.rating.settings import RatingSettings
from agents.rubric import load_rubric


def load_protocol(settings: RatingSettings) -> RatingProtocol:
    """Raises UserError for a prompt or rubric file that cannot be used."""
    rubric = load_rubric(settings.rubric_file)
    if settings.protocol == "study":
        return study.protocol(rubric, settings.study_prompt)
    return compact.protocol(rubric, settings.compact_prompt)
