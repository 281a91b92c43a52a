"""How the base in `kinds/items.py` finds its way in the gold and in an answer."""
