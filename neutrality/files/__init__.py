"""Reads and writes the files of every command."""
