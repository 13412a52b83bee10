import numpy as np
import pytest

from agents.rating.builtin.screen import WHOLE_WORDS, Screen
from agents.rating.builtin.training import Example, feature_counts, train
from agents.rating.builtin.weights import SHIPPED, load_weights
from schemas.errors import UserError
from training import rebuild
from training.data import corpus


def test_training_and_rating_see_the_same_features():
    weights = load_weights(SHIPPED)
    screen = Screen(weights)
    texts = [row["description"] for row in corpus()[::10]]
    trained_on = feature_counts(texts) @ weights.features.astype(float) + weights.bias
    compared = [
        (reading.margins.max(), expected)
        for reading, expected in zip(map(screen.read, texts), trained_on, strict=True)
        if reading and len(reading.weights) <= WHOLE_WORDS
    ]
    assert len(compared) > 100
    np.testing.assert_allclose(*zip(*compared, strict=True), atol=1e-9)


def test_the_recipe_gives_the_shipped_weights(shared_data):
    rebuilt = train(rebuild.examples(shared_data), rebuild.FALSE_ALERTS, ["logistic"])
    shipped = load_weights(SHIPPED)
    np.testing.assert_allclose(rebuilt["logistic"].weights.features, shipped.features, atol=0.1)
    assert rebuilt["logistic"].weights.bias == pytest.approx(shipped.bias, abs=0.1)


def test_copies_of_one_document_are_not_enough_to_train_on():
    examples = [
        Example(str(at), "Ein Text.", at < 20, "one" if at < 20 else str(at)) for at in range(40)
    ]
    with pytest.raises(UserError, match="there are 1 and 20"):
        train(examples, 0.03)
