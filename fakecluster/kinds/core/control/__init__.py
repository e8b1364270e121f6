"""Kinds that would steer the API server itself. The fake checks and stores them, and warns that it does no more."""
