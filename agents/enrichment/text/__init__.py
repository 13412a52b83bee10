"""Cleans, measures and sums up a text, wherever it came from."""
