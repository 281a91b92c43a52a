"""Runs, qrels and their measures, and pooling and judging."""
