"""What the built-in kinds look like, from tables that a real API server gave, and custom schemas."""
