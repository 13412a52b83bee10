"""How well the levels agree with the editors' scores."""
