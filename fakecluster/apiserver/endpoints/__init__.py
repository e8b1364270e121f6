"""The handler of each verb and subresource. As `k8s.io/apiserver/pkg/endpoints/handlers`."""
