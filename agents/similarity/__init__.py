"""Tells whether two texts are the same material, or on the same topic. It knows no store."""
