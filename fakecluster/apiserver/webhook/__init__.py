"""The HTTPS client of admission and conversion webhooks. As `k8s.io/apiserver/pkg/util/webhook`."""
