"""An in-memory Kubernetes cluster for tests."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "Account",
    "ApiError",
    "Cluster",
    "Exec",
    "Explanation",
    "FakeCluster",
    "FakeFleet",
    "Fault",
    "InputError",
    "LoggedRequest",
    "NotModelledWarning",
]

if TYPE_CHECKING:
    from fakecluster.apiserver.filters.faults import Fault
    from fakecluster.apiserver.filters.request_log import LoggedRequest
    from fakecluster.cluster.accounts import Account
    from fakecluster.cluster.base import Cluster
    from fakecluster.cluster.fake import FakeCluster
    from fakecluster.cluster.fleet import FakeFleet
    from fakecluster.errors import NotModelledWarning
    from fakecluster.kubelet.answers import Exec
    from fakecluster.scheduler.explanation import Explanation
    from schedcore.errors import InputError
    from schedcore.kube.api import ApiError
else:
    # Names load on first use, because the pytest plugin imports this package in every test run.
    # Type checkers must not see `__getattr__`, or they would accept any name.
    _HOMES = {
        "Account": "fakecluster.cluster.accounts",
        "ApiError": "schedcore.kube.api",
        "Cluster": "fakecluster.cluster.base",
        "Exec": "fakecluster.kubelet.answers",
        "Explanation": "fakecluster.scheduler.explanation",
        "FakeCluster": "fakecluster.cluster.fake",
        "FakeFleet": "fakecluster.cluster.fleet",
        "Fault": "fakecluster.apiserver.filters.faults",
        "InputError": "schedcore.errors",
        "LoggedRequest": "fakecluster.apiserver.filters.request_log",
        "NotModelledWarning": "fakecluster.errors",
    }

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)
