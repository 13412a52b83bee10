"""Works on stored answers: scores them again, compares rules and calibrates one."""
