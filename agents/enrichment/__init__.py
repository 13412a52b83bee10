"""Adds the page's text, a summary, keywords and text quality to a learning object."""
