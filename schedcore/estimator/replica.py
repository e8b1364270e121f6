"""One replica, as the pod that a member would admit for it."""

from collections import Counter
from typing import NamedTuple

import msgspec

from schedcore.admission import defaults, plugins
from schedcore.kube.lister import Lister
from schedcore.model import pods, volumes
from schedcore.model.affinity import REQUIRED
from schedcore.model.indexes import by_namespace
from schedcore.model.objects import Obj, annotations_of, dig, name_of
from schedcore.model.resources import LIMIT_RANGES, PRIORITY_CLASSES, STORAGE_CLASSES

_LIMIT_RANGES = by_namespace(LIMIT_RANGES)


class Replica(NamedTuple):
    pod: Obj
    requests: pods.Amounts
    claims: list[Obj]
    """Those that are made anew for each replica."""


def replica_of(requirements: Obj, namespace: str, workload: Obj | None, lister: Lister) -> Replica:
    """`requirements` has the form of a binding's `spec.replicaRequirements`. Raises ValueError for a bad quantity.

    The workload only adds what a request cannot say, because a member's copy of it may be older than the hub's.
    """
    stated = requirements.get("resourceRequest") or {}
    amounts = pods.amounts(stated)
    template = dig(workload, "spec", "template") or {"spec": {"containers": [_container(stated, amounts)]}}
    spec = msgspec.to_builtins(template.get("spec") or {})  # This copies it, and admission changes the copy.
    pod = {"metadata": {"namespace": namespace, "annotations": annotations_of(template)}, "spec": spec}
    claim = requirements.get("nodeClaim") or {}
    spec["nodeSelector"], spec["tolerations"] = claim.get("nodeSelector"), claim.get("tolerations")
    spec["affinity"] = (spec.get("affinity") or {}) | {"nodeAffinity": {REQUIRED: claim.get("hardNodeAffinity")}}
    spec["priorityClassName"] = requirements.get("priorityClassName") or spec.get("priorityClassName")
    _admit(pod, namespace, lister)
    requests = +Counter({**pods.requests(pod), **amounts})
    del requests["pods"]  # A replica takes one place on its node, whatever it says.
    return Replica(pod, requests, _own_claims(pod, workload, lister))


def _container(stated: Obj, amounts: pods.Amounts) -> Obj:
    """A request does not tell the limits, but they cannot be lower than it."""
    limits = {name: stated[name] if amount > 0 else "0" for name, amount in amounts.items()}
    return {"name": "replica", "resources": {"limits": limits}}


def _admit(pod: Obj, namespace: str, lister: Lister) -> None:
    spec = pod["spec"]
    defaults.default_pod_spec(spec)
    for limit_range in sorted(lister.find(_LIMIT_RANGES, namespace), key=name_of):
        plugins.apply_limit_range(pod, dig(limit_range, "spec", "limits") or ())
    if not spec["priorityClassName"] and (usual := plugins.default_priority_class(lister.all(PRIORITY_CLASSES))):
        spec["priorityClassName"] = name_of(usual)


def _own_claims(pod: Obj, workload: Obj | None, lister: Lister) -> list[Obj]:
    """A StatefulSet's claim takes the place of the pod's volume of the same name."""
    of_set = {name_of(each): each for each in dig(workload, "spec", "volumeClaimTemplates") or ()}
    pod["spec"]["volumes"] = [each for each in pod["spec"].get("volumes") or () if each.get("name") not in of_set]
    templates = [*of_set.values(), *(template for _, template in volumes.claims_of(pod) if template is not None)]
    usual = volumes.default_class(lister.all(STORAGE_CLASSES), *volumes.DEFAULT_CLASS_MARKS) if templates else None
    classed = {"storageClassName": usual} if usual else {}
    return [{"metadata": each.get("metadata") or {}, "spec": classed | (each.get("spec") or {})} for each in templates]
