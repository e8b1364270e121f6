"""Nodes, namespaces, configuration, networking, storage and the rest."""
