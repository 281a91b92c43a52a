"""Measures of a ranking, named and computed by ir_measures."""
