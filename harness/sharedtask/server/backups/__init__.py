"""A copy of a campaign in one file, made while its site runs, and the way back."""
