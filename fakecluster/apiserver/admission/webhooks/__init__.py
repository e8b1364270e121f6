"""Calls the admission webhooks that are configured. As `k8s.io/apiserver/pkg/admission/plugin/webhook`."""
