"""Plays a scenario: `session` sets the stage, and each step is an action followed by its expectations."""
