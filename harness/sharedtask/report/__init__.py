"""One table model, and a renderer for each format. It sees stored records and nothing else."""
