"""Validation of a pod spec, a subject a file. `spec` puts them together."""
