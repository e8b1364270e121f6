"""Users' regular expressions. RE2 reads the syntax that Go does, and takes linear time whatever the pattern."""

from functools import lru_cache
from typing import Any

_GO_WORDING = {
    "missing ]": "missing closing ]",
    "missing )": "missing closing )",
    "no argument for repetition operator": "missing argument to repetition operator",
    "bad repetition operator": "invalid nested repetition operator",
    "invalid repetition size": "invalid repeat count",
    "invalid perl operator": "invalid or unsupported Perl syntax",
    "invalid named capture group": "invalid named capture",
    "trailing \\": "trailing backslash at end of expression",
}


@lru_cache(maxsize=1024)
def compiled(pattern: str) -> Any:
    """A matcher of UTF-8 bytes. Raises ValueError, with Go's text."""
    import re2

    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    try:
        return re2.compile(pattern.encode(), options)
    except re2.error as error:
        problem, _, part = error.args[0].decode(errors="replace").partition(": ")
        raise ValueError(f"error parsing regexp: {_GO_WORDING.get(problem, problem)}: `{part}`") from None


def occurs(pattern: str, text: str) -> bool:
    return compiled(pattern).search(text.encode()) is not None
