"""Makes users' text safe to show. Control characters, those of C1 and of text direction too, become escapes."""

import json
import re


def printable(text: str) -> str:
    """The text can neither start a line of its own nor steer a terminal."""
    return text if text.isprintable() else "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def printable_lines(text: str) -> str:
    """The same for a message that has several lines."""
    return "\n".join(map(printable, text.split("\n")))


def printable_json(text: str) -> str:
    """The same for JSON, whose meaning stays as it is."""
    return re.sub(r"[^\0-~]", lambda match: match[0] if match[0].isprintable() else json.dumps(match[0])[1:-1], text)
