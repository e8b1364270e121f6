"""Who makes a request. As `k8s.io/apiserver/pkg/authentication`."""
