"""A Karmada-style hub over member clusters."""
