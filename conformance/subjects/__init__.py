"""What a scenario tests."""
