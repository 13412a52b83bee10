"""Finds the same material under several ids, and decided items on the same topic."""
