"""The use cases: run, add, score, compare."""
