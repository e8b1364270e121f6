"""The conditions that the API server itself sets."""

from schedcore.model.objects import Obj


def merged(conditions: list[Obj] | None, now: str, *updates: Obj) -> list[Obj]:
    """Each update replaces the first condition of its type. The transition time moves only when the status does."""
    result = list(conditions or ())
    for update in updates:
        place = next((i for i, each in enumerate(result) if each["type"] == update["type"]), len(result))
        old = result[place] if place < len(result) else {}
        since = old.get("lastTransitionTime") if old.get("status") == update["status"] else now
        result[place : place + 1] = [update | {"lastTransitionTime": since}]
    return result


def set_condition(obj: Obj, condition_type: str, now: str, **fields: object) -> None:
    """The status is True unless given."""
    obj["status"]["conditions"] = merged(
        obj["status"].get("conditions"), now, {"type": condition_type, "status": "True", **fields}
    )
