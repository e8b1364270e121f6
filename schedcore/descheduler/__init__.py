"""A Karmada-style descheduler: it takes replicas that cannot be placed away from their cluster."""
