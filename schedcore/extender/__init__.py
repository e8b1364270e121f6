"""The kube-scheduler extender."""

from schedcore.model.objects import Key

LEASE = Key("kube-system", "schedcore-extender")
"""One for the whole cluster, wherever an extender runs, because they all give out the same addresses."""
