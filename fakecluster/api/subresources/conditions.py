"""The conditions that the server itself sets."""

from schedcore.model.objects import Obj


def set_condition(obj: Obj, kind: str, now: str, **fields: object) -> None:
    """The status is True unless given. The transition time moves only when the status does."""
    condition = {"type": kind, "status": "True", "lastTransitionTime": now, **fields}
    conditions = obj["status"].setdefault("conditions", [])
    place = next((i for i, each in enumerate(conditions) if each["type"] == kind), len(conditions))
    for old in conditions[place : place + 1]:
        if old["status"] == condition["status"]:
            condition["lastTransitionTime"] = old["lastTransitionTime"]
    conditions[place : place + 1] = [condition]
