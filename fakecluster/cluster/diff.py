"""How an object differs from the fields or the condition that a test expects of it."""

import difflib
from typing import Any

from fakecluster.errors import REDACTED
from schedcore.files.writer import to_yaml
from schedcore.model.objects import Obj, dig
from schedcore.model.resources import SECRETS

_WHY_IT_STAYS = {"metadata": {"name": None, "deletionTimestamp": None, "finalizers": None}}


def difference(expected: Obj | None, found: Obj | None) -> str:
    """A diff, or nothing if they agree. None stands for no object."""
    is_unwanted = expected is None and found is not None
    sides = expected, _as_far_as(_WHY_IT_STAYS if is_unwanted else expected, found)
    if sides[0] == sides[1]:
        return ""
    if dig(found, "kind") == SECRETS.kind:
        sides = _redacted(sides[0], sides[0]), _redacted(sides[1], sides[0])
    lines = [["(no object)"] if side is None else to_yaml(side).splitlines() for side in sides]
    return "\n".join(difflib.unified_diff(lines[0], lines[1], "expected", "found", lineterm=""))


def unmet_condition(wanted: str, obj: Obj) -> str:
    """Why the object does not meet `Ready` or `Ready=False`, or nothing if it does. The rules are `kubectl wait`'s."""
    kind, _, status = wanted.partition("=")
    conditions = {str(dig(each, "type")): each for each in dig(obj, "status", "conditions") or ()}
    found = next((each for name, each in conditions.items() if name.lower() == kind.lower()), None)
    if found is None:
        return f"it has no condition {kind}; it has {', '.join(conditions) or 'none'}"
    if str(found.get("status")).lower() != (status or "True").lower():
        return f"{kind} is {found.get('status')}, not {status or 'True'}:\n{to_yaml(found)}"
    observed = found.get("observedGeneration", obj["status"].get("observedGeneration"))
    if isinstance(observed, int) and observed < (generation := obj["metadata"].get("generation", 0)):
        return f"{kind} is about generation {observed}, and the object is at {generation}"
    return ""


def _redacted(secret: Obj | None, expected: Obj | None) -> Obj | None:
    """The Secret's values show only whether they are the expected ones."""

    def hidden(value: Any, wanted: Any) -> Any:
        if isinstance(value, dict):
            return {key: hidden(each, dig(wanted, key)) for key, each in value.items()}
        return value and (REDACTED if value == wanted else f"{REDACTED}, and different")

    fields = (name for name in ("data", "stringData") if secret and name in secret)
    return secret and secret | {name: hidden(secret[name], dig(expected, name)) for name in fields}


def _as_far_as(expected: Any, found: Any) -> Any:
    if isinstance(expected, dict) and isinstance(found, dict):
        return {key: _as_far_as(value, found.get(key)) for key, value in expected.items()}
    if isinstance(expected, list) and isinstance(found, list):
        return [*map(_as_far_as, expected, found), *found[len(expected) :]]
    return found
