"""Answers the rubric for each text of a learning object."""
