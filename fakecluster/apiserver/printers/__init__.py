"""What `kubectl get` shows of each kind. As `pkg/printers/internalversion`."""
