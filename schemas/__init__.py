"""The events and the rubric, as Pydantic models. No I/O."""
