"""Joins neutrality scores with editorial scores, measures their agreement, and decides alerts."""
