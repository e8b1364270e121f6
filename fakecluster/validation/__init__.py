"""The vocabulary in which kinds state their rules, with the API server's wording."""
