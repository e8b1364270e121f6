"""Sets of completion indexes, written like `1,3-5`."""

import re

from fakecluster.validation.field import show


def parse(text: str, completions: int | None = None) -> list[range]:
    """Raises ValueError with the API server's text."""
    spans: list[range] = []
    for interval in text.split(",") if text else ():
        ends = interval.split("-")
        if len(ends) > 2:
            raise ValueError(
                f"the fragment {show(interval)} violates the requirement that an index interval can "
                "have at most two parts separated by '-'"
            )
        first, last = _index(ends[0], completions), _index(ends[-1], completions)
        if len(ends) == 2 and first >= last:
            raise ValueError(f"non-increasing order, previous: {first}, current: {last}")
        if spans and spans[-1][-1] >= first:
            raise ValueError(f"non-increasing order, previous: {spans[-1][-1]}, current: {first}")
        spans.append(range(first, last + 1))
    return spans


def first_shared(ours: list[range], theirs: list[range]) -> int | None:
    reached = 0
    for span in sorted(ours + theirs, key=lambda each: each.start):
        if span.start < reached:
            return span.start
        reached = span.stop
    return None


def _index(text: str, completions: int | None) -> int:
    if not re.fullmatch(r"\+?[0-9]{1,18}", text):
        raise ValueError(f"cannot convert string to integer for index: {show(text)}")
    if completions is not None and int(text) >= completions:
        raise ValueError(f"too large index: {show(text)}")
    return int(text)
