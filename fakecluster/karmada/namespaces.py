"""Which of the hub's namespaces reach the members. As Karmada's `pkg/controllers/namespace`."""

from schedcore.descheduler.naming import Naming
from schedcore.model.objects import Obj, labels_of, name_of


def is_reserved(namespace: str) -> bool:
    """No policy selects an object in such a namespace."""
    return namespace in (Naming.namespace, "karmada-cluster") or namespace.startswith(("kube-", "karmada-es-"))


def has_opted_out(namespace: Obj) -> bool:
    return labels_of(namespace).get("namespace.karmada.io/skip-auto-propagation", "").lower() == "true"


def goes_everywhere(namespace: Obj) -> bool:
    """Whether every member gets the namespace, with no policy."""
    return not (name_of(namespace) == "default" or is_reserved(name_of(namespace)) or has_opted_out(namespace))
