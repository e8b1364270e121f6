"""The core API group, apart from pods."""
