"""Calls to an OpenAI-compatible server, for every agent that needs a model."""
