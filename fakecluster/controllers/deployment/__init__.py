"""Moves each Deployment's pods to a ReplicaSet of its present template."""
