"""Measures: those of a ranking, through ir_measures, and our own."""
