"""Pod Security admission. As `k8s.io/pod-security-admission`."""
