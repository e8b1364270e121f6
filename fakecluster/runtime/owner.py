"""Tells the process that made a cluster from its forked children."""

import os


class Owner:
    """The process in which this is made."""

    def __init__(self) -> None:
        self._pid = os.getpid()

    @property
    def is_here(self) -> bool:
        return os.getpid() == self._pid

    def check(self) -> None:
        """Raises RuntimeError in a forked child, whose copy of a cluster nobody serves."""
        if not self.is_here:
            raise RuntimeError(
                f"this cluster belongs to process {self._pid} and cannot be used in a forked child. Read "
                "cluster.kubeconfig before the fork and connect with that, or make a new cluster in the child."
            )
