"""The annealer on a live site, for teams that anneal from their own machines."""
