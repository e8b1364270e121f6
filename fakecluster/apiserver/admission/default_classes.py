"""Finds the default among storage or ingress classes."""

from collections.abc import Iterable

from schedcore.model.objects import Obj, annotations_of, name_of


def default_class(classes: Iterable[Obj], *marks: str) -> str | None:
    """The newest class that one of the annotations marks as the default, and of those the first by name."""
    marked = [each for each in classes if any(annotations_of(each).get(mark) == "true" for mark in marks)]
    newest = max(sorted(marked, key=name_of), key=lambda each: each["metadata"]["creationTimestamp"], default=None)
    return name_of(newest) if newest else None
