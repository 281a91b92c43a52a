"""The measures of a ranking: those of ir_measures, and our own."""
