"""Scheduling rules, and the services that apply them to any Kubernetes API."""
