"""The broker: solves and times programs' annealing problems, outside the sandbox."""
