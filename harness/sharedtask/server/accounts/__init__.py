"""People: registering, logging in, and who is asking."""
