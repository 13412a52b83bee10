"""One package per agent, beside the modules that several of them need."""
