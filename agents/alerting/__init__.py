"""Delivers alerts to editors."""
