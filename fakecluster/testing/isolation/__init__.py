"""Keeps the tests that use our fixtures away from the user's own cluster."""

OPTION = "fake_cluster_isolation"
OPT_OUT = f"put `{OPTION} = false` in pytest's configuration"
