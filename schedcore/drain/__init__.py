"""Predicts `kubectl drain`, with cluster-autoscaler's rules on top. It only reads, and evicts nothing."""
