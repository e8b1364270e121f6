"""For writing cases as tables."""

import re
from copy import deepcopy

import pytest

PLAIN_404 = "The 404 for an unknown group or custom resource is a Status, where a real server sends plain text."
UNREADABLE = "For a body or token that cannot be parsed, the code and reason agree, but the text is our parser's."


def cases(names, table):
    """Parametrizes a test from a mapping whose keys name the cases."""
    return pytest.mark.parametrize(names, list(table.values()), ids=list(table))


def edited(obj, changes):
    """A copy with a value at each path, such as `spec.containers[0].name`. None removes what is there."""
    obj = deepcopy(obj)
    for path, value in changes.items():
        *parents, last = (int(step) if step.isdigit() else step for step in re.findall(r"[^.\[\]]+", path))
        target = obj
        for step in parents:
            target = target[step] if isinstance(step, int) else target.setdefault(step, {})
        if value is None:
            del target[last]
        else:
            target[last] = deepcopy(value)
    return obj
