"""The interface of QuantumCLEF's own platform. It exists only inside the sandbox."""
