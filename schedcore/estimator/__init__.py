"""Karmada's scheduler estimator: how many of a workload's replicas a member cluster cannot place."""
