"""The controllers that publish where the pods of a Service are."""
