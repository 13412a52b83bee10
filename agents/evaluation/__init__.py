"""Joins model and editorial scores, measures their agreement and decides alerts."""
