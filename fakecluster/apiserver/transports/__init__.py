"""The ways in: over HTTP, and in the same process."""
