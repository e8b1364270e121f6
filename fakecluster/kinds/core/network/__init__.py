"""Endpoints, ingresses, network policies and address ranges."""
