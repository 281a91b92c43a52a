"""Teams, their members and their own page."""
