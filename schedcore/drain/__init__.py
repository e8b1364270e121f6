"""Drain planning, by cluster-autoscaler's rules. It only reads, and evicts nothing."""
