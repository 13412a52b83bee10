"""Validation on files: methods against a gold column, and the study's sample."""
