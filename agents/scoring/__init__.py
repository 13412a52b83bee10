"""Turns answers into levels, by a named rule."""
