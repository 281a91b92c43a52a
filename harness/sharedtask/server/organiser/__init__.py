"""What an organiser sees and does."""
