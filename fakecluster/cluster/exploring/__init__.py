"""`explore_faults`: runs a test's body again and again, each time with one fault at one of its requests."""
