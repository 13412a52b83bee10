"""The built-in rater: a linear screen for slant in German text, which needs no model server."""
