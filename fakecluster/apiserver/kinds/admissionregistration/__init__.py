"""The API group admissionregistration.k8s.io: webhook configurations and policies.

As `pkg/registry/admissionregistration`.
"""
