"""Runs the pods of each Job until it has succeeded or failed. As `pkg/controller/job`."""
