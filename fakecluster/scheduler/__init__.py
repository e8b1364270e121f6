"""The simulated kube-scheduler. As `pkg/scheduler`."""
