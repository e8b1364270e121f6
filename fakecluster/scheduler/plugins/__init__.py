"""The plugins of kube-scheduler: one a file, listed in `registry`. As `pkg/scheduler/framework/plugins`."""
