"""kind: real kubelets and running pods, in Docker."""
