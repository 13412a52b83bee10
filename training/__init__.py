"""The corpus and the recipe that the built-in rater's weights are made from."""
