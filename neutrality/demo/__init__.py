"""`neutrality demo`: the whole service on a bundled, model-written sample."""
