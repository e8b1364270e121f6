"""The controllers of kube-controller-manager, and the volume provisioner. `cluster/components.py` lists them."""
