"""Runs a scenario: `session` sets up its environment, and each step is an action followed by its expectations."""
