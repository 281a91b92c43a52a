"""Finding, fetching and reading data."""
