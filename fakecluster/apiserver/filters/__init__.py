"""What every client's request passes before it is routed. As `k8s.io/apiserver/pkg/endpoints/filters`."""
