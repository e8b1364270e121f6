"""The only door to a cluster: requests, a list-watch cache, and events."""
