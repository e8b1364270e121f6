"""A Kubernetes client: requests, informers, leader election and events. As client-go."""
