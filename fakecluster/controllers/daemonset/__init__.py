"""Runs a pod of each DaemonSet on every node that suits it. As `pkg/controller/daemon`."""
