"""The kinds of QuantumCLEF's tasks."""
