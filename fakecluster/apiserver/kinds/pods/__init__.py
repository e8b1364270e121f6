"""Pods and pod templates. They belong to the core group, but every workload uses them."""
