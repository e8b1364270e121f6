"""Pods, pod templates, and the kinds that take part in a pod's admission."""
