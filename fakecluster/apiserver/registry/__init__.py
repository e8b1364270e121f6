"""The resources that are served, and how each is read and written. As `k8s.io/apiserver/pkg/registry`."""
