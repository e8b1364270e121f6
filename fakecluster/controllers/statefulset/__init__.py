"""Gives each StatefulSet its numbered pods and their claims. As `pkg/controller/statefulset`."""
