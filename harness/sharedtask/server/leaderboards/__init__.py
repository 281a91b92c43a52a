"""The scores that the site shows."""
