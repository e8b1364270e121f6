"""Validation of a pod spec, one subject in each file. `spec` puts them together. As `pkg/apis/core/validation`."""
