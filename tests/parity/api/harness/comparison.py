"""Compares the answers of the two sides in full, but for what `MASKED` lists."""

import difflib
import json
import re
from datetime import UTC, datetime
from itertools import zip_longest

MASKED = (
    "UIDs, resourceVersions, generated names and values that a server picks at random: only which are equal counts.",
    "Times within a day of the present, ages below a minute, continue tokens, and the descriptions of columns.",
    "The order of causes, warnings, `managedFields` entries and a CRD's conditions; repeated causes.",
    "In a message: a structure or null that is quoted in Go's internal form, a diff, etcd's key, and the wording of a "
    "CEL syntax error.",
    "In the field-by-field sweeps, `managedFields`: a real server counts a list given as `[]` as set, and we do not.",
    "Warnings that begin with `fakecluster`.",
)

_MOST_REPORTS = 20
_AGE_COLUMNS = ("Age", "First Seen", "Last Seen")
_UID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z")
_REVISION = re.compile(r"(?i)(resource ?version[a-z ]*(?::| \() ?|current: )(\d+)")
_STRUCTURE = re.compile(
    r"((?:Invalid|Unsupported|Duplicate) value: )(?:\{.*?\}|\"(?:\{|map\[|\[\{).*?[]}]\"|\[(?:\{.*?\})?\]|null)(?=: |$)"
)
_CEL_DETAIL = re.compile(r"(?<=Syntax error:).*|(?<=selfType)\d+")
_STORAGE_KEY = re.compile(r"StorageError: invalid object, Code: 4, Key: \S+ ResourceVersion: 0, AdditionalErrorMsg: ")


def compare(fake, real):
    ours, theirs = transcript(fake), transcript(real)
    for cause in ours.keys() | theirs.keys():
        if cause:
            assert ours.get(cause) != theirs.get(cause), f"the sides no longer differ in this: {cause}"
    if ours.get("") != theirs.get(""):
        pairs = zip_longest(theirs.get("", ()), ours.get("", ()))
        reports = [_report(*pair) for pair in pairs if pair[0] != pair[1]]
        raise AssertionError(f"{len(reports)} answers differ (- real, + fake):\n" + "\n".join(reports[:_MOST_REPORTS]))
    assert theirs, "the case made no request"


def _report(theirs, ours):
    lines = ([] if side is None else sorted(_leaves(side, "")) for side in (theirs, ours))
    changed = [line for line in difflib.unified_diff(*lines, n=0) if not line.startswith(("---", "+++", "@@"))]
    return "\n  ".join([(theirs or ours)["for"], *changed])


def _leaves(value, path):
    if path.endswith(("causes", "warnings")):
        yield from (f"{path}: {json.dumps(each)}" for each in value)
    elif value and isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(item, f"{path}.{step}")
    else:
        yield f"{path}: {json.dumps(value)}"


def transcript(recorder):
    """The masked exchanges, by their known difference."""
    masked, masks = {}, {}
    for request, title, answer, difference in recorder.exchanges:
        # A titled request stands alone, so that one difference does not shift the numbers in all later answers.
        mask = masks.setdefault((difference, title), Mask(recorder.chosen_by_server))
        if title:
            request = f"{request} ({title})"
            _metadata(answer.body).pop("managedFields", None)
        masked.setdefault(difference, []).append({"answer": mask.answer(answer), "for": mask.text(request)})
    return masked


class Mask:
    """Replaces each value that two servers cannot share by the number of its first appearance."""

    def __init__(self, chosen_by_server=()):
        self._chosen = set(chosen_by_server)
        self._seen = {}

    def answer(self, answer):
        warnings = sorted(self.text(each) for each in answer.warnings if '"fakecluster' not in each)
        return {"code": answer.code, "body": self.value(answer.body), "warnings": warnings}

    def value(self, value):
        if isinstance(value, bytes):
            return self.text(value.decode(errors="replace"))
        if isinstance(value, dict):
            return self._mapping(dict(value))
        if isinstance(value, list):
            return [self.value(item) for item in value]
        if value in self._chosen:
            return self._alias("chosen", value)
        return self.text(value) if isinstance(value, str) else value

    def text(self, text):
        for chosen in sorted(map(str, self._chosen), key=len, reverse=True):
            text = re.sub(rf"(?<![\w.]){re.escape(chosen)}(?!\w)", lambda m: self._alias("chosen", m[0]), text)
        text = _UID.sub(lambda match: self._alias("uid", match[0]), text)
        text = _REVISION.sub(r"\1<revision>", text)
        return _TIME.sub(_unless_recent, text)

    def _mapping(self, value):
        if value.get("kind") == "Status" and "message" in value:
            value = _comparable_status(value)
        if value.get("generateName") and value.get("name", "")[:-5] == value["generateName"][:58]:
            self._chosen.add(value["name"])
        if "items" in value or "rows" in value:  # A list's revision is the whole store's.
            value["metadata"] = {k: v and "<set>" if isinstance(v, str) else v for k, v in _metadata(value).items()}
        if isinstance(value.get("resourceVersion"), str) and value["resourceVersion"].isdigit():
            value["resourceVersion"] = self._alias("revision", value["resourceVersion"])
        if isinstance(value.get("managedFields"), list):
            order = ("manager", "operation", "subresource", "apiVersion")
            value["managedFields"] = sorted(value["managedFields"], key=lambda each: [each.get(k, "") for k in order])
        if "acceptedNames" in value and isinstance(value.get("conditions"), list):
            value["conditions"] = sorted(value["conditions"], key=lambda each: each["type"])
        if value.get("rows"):
            value["rows"] = [_without_fresh_ages(row, value.get("columnDefinitions")) for row in value["rows"]]
        if value.get("columnDefinitions"):
            value["columnDefinitions"] = [column | {"description": ""} for column in value["columnDefinitions"]]
        if isinstance(value.get("metadata"), dict):  # First, because it may hold a generated name.
            self.value(value["metadata"])
        return {self.text(key): self.value(value[key]) for key in sorted(value)}

    def _alias(self, kind, value):
        seen = self._seen.setdefault(kind, {})
        return f"<{kind} {seen.setdefault(str(value), len(seen))}>"


def _metadata(value):
    return value["metadata"] if isinstance(value.get("metadata"), dict) else {}


def _without_fresh_ages(row, columns):
    """Only the first Table of a watch names its columns, so in the others any cell may be an age."""

    def is_fresh(position, cell):
        column = columns[position] if position < len(columns or ()) else None
        is_age = not column or column["name"] in _AGE_COLUMNS or column["type"] == "date"
        return is_age and re.fullmatch(r"[1-5]?\ds", str(cell))

    return row | {"cells": ["<age>" if is_fresh(i, cell) else cell for i, cell in enumerate(row["cells"])]}


def _unless_recent(match):
    try:
        age = datetime.now(UTC) - datetime.fromisoformat(match[0])
    except ValueError:
        return match[0]
    return f"<{'micro' if match[1] else ''}time>" if abs(age.total_seconds()) < 86400 else match[0]


def _comparable_status(status):
    status["message"] = _STORAGE_KEY.sub("", status["message"])
    if causes := status.get("details", {}).get("causes"):
        shortened = (cause | {"message": _short(cause.get("message", ""))} for cause in causes)
        unique = sorted({json.dumps(cause, sort_keys=True) for cause in shortened})
        status["details"] = status["details"] | {"causes": list(map(json.loads, unique))}
        if status.get("reason") == "Invalid":  # The rest repeats the causes.
            status["message"] = status["message"].partition(" is invalid: ")[0]
    return status


def _short(message):
    return _STRUCTURE.sub(r"\1<structure>", _CEL_DETAIL.sub("", message.partition("\n")[0]))
