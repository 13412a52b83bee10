"""Finds the text in a download. The parsers run in processes of their own."""
