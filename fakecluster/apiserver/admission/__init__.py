"""Admission: one plugin a file, listed in `registry`. As `plugin/pkg/admission`."""
