"""Runs the pods of each Job until it has succeeded or failed."""
