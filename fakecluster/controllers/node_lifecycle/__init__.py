"""Handles nodes that are unhealthy or gone, and their pods. As `pkg/controller/nodelifecycle`."""
