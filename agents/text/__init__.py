"""What several agents do with text."""
