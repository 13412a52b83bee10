"""Polls edu-sharing, which sends no event for a new or changed node."""
