"""Who makes a request, and whether they may. As `k8s.io/apiserver/pkg/authentication` and `pkg/authorization`."""
