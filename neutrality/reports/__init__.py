"""Validation on files: methods against a gold column, two runs compared, and the sample."""
