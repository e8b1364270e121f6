"""Keeps each ReplicaSet at its number of pods. As `pkg/controller/replicaset`."""
