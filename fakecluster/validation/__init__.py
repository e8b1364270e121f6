"""The validators that the kinds share, with the API server's wording."""
