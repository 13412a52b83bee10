"""Exports: one readable row for each verdict. docs/export.md describes them."""
