"""A submission, from its upload to its stored run."""
