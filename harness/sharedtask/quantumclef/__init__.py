"""All that is particular to QuantumCLEF: its annealer and its four kinds."""
