from typing import get_args

from agents.text.translations import PHRASES
from schemas.incoming import EditorialScore
from schemas.levels import Language
from schemas.scored import UNREAD_CAUSES, Status


def test_every_phrase_has_each_language_with_the_same_values():
    for key, phrase in PHRASES.items():
        assert set(phrase) == set(get_args(Language)), key
        assert len({each.count("{}") for each in phrase.values()}) == 1, key


def test_every_status_cause_and_origin_has_a_phrase():
    origins = get_args(EditorialScore.model_fields["origin"].annotation)
    assert {f"unread_{each}" for each in UNREAD_CAUSES} <= set(PHRASES)
    assert {*get_args(Status), *(f"origin_{each}" for each in origins)} <= set(PHRASES)
