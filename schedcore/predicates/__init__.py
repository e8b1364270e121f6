"""The rules that say whether a pod fits a node: one rule a file, listed in `registry`."""
