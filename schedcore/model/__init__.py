"""Pure functions over Kubernetes objects in their JSON form."""
