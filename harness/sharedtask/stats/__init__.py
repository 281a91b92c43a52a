"""Significance tests: arrays in, tests out."""
