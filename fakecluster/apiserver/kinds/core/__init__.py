"""The core API group. Pods and PodTemplates are in `kinds.pods`."""
