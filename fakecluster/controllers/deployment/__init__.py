"""Moves each Deployment's pods to a ReplicaSet of its present template. As `pkg/controller/deployment`."""
