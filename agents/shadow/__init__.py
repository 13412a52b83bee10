"""Tries another model or rule beside the live one."""
