"""The API group storage.k8s.io: classes, and what CSI drivers publish. As `pkg/registry/storage`."""
