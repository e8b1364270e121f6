"""Hosts and networks, and what pods and claims hold of them."""
