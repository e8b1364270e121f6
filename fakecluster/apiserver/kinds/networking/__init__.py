"""The API group networking.k8s.io: ingresses, network policies and address ranges."""
