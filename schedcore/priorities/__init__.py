"""The scores that rank the nodes that a pod fits: one score a file."""
