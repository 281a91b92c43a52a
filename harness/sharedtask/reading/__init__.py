"""Users' text, tables and archives, and the problems found in them."""
