"""A conflict is real: another writer gets to the object first.

That writer leaves only an entry in `managedFields`, so that no assertion of a test meets a foreign value. A client that
then sends the object without the entry has not read it again, and would have undone a real writer's change. So would
one that repeats the refused write with no resourceVersion.
"""

from typing import Any

from fakecluster.apiserver.filters.request_log import LoggedRequest
from fakecluster.apiserver.request import Request
from fakecluster.apiserver.storage.store import Store
from schedcore.model.objects import Key, Obj, dig

_MANAGER = "another-writer"
_VERSION = "/metadata/resourceVersion"
_FIELDS: Obj = {"f:metadata": {"f:annotations": {f"f:fakecluster.dev/{_MANAGER}": {}}}}


def names_a_version(request: LoggedRequest) -> bool:
    """Whether the write depends on a resourceVersion. A server retries any other by itself, so it cannot conflict."""
    body = request.body
    if isinstance(body, list):
        return any(step.get("path") == _VERSION for step in _mappings(body))
    section = {"update": "metadata", "patch": "metadata", "delete": "preconditions"}.get(request.verb)
    return bool(section and isinstance(body, dict) and dig(body, section, "resourceVersion"))


def write_first(request: Request, store: Store) -> None:
    info = request.info
    table, key = info.resource.partition("/")[0], Key(info.namespace, info.name)
    if record := store.get(table, key):
        obj = record.load()
        entry = {"manager": _MANAGER, "operation": "Update", "apiVersion": info.api_version, "fieldsType": "FieldsV1"}
        obj["metadata"].setdefault("managedFields", []).append(entry | {"fieldsV1": _FIELDS})
        store.put(table, key, obj)


def overwrites(request: Request, refused: LoggedRequest, store: Store) -> bool:
    """Whether this write, which is yet to be served, would undo what `write_first` did before the refused one."""
    info, write = request.info, LoggedRequest(request)
    if info.verb not in ("update", "patch") or request.path != refused.path or "dryRun" in request.query:
        return False
    record = store.get(info.resource.partition("/")[0], Key(info.namespace, info.name))
    if not (record and _MANAGER in _managers(record.load())):  # It has been deleted, and perhaps made anew.
        return False
    if managers := _managers(write.body):
        return _MANAGER not in managers
    return not names_a_version(write) and _without_version(write.body) == _without_version(refused.body)


def _managers(body: Any) -> list[str]:
    entries = dig(body, "metadata", "managedFields")
    return [each["manager"] for each in _mappings(entries) if "manager" in each]


def _mappings(value: Any) -> list[Obj]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _without_version(body: Any) -> Any:
    if not isinstance(body, dict):
        return [step for step in _mappings(body) if step.get("path") != _VERSION]
    metadata = body["metadata"] if isinstance(body.get("metadata"), dict) else {}
    return body | {"metadata": metadata | {"resourceVersion": None}}
