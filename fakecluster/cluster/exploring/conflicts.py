"""A conflict is real: another writer gets to the object first.

That writer leaves only an entry in `managedFields`, so that no assertion of a test meets a foreign value. A client that
then sends the object without the entry has not read it again, and would have undone a real writer's change.
"""

from fakecluster.apiserver.filters.request_log import LoggedRequest
from fakecluster.apiserver.request import Request
from fakecluster.apiserver.storage.store import Store
from schedcore.model.objects import Key, Obj, dig

_MANAGER = "another-writer"
_FIELDS: Obj = {"f:metadata": {"f:annotations": {f"f:fakecluster.dev/{_MANAGER}": {}}}}


def names_a_version(request: LoggedRequest) -> bool:
    """Whether the write depends on a resourceVersion. A server retries any other by itself, so it cannot conflict."""
    body = request.body
    if isinstance(body, list):
        return any(step.get("path") == "/metadata/resourceVersion" for step in body)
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


def is_from_before(request: LoggedRequest) -> bool:
    """Whether an update sends the object as it was read before `write_first`."""
    entries = dig(request.body, "metadata", "managedFields") if request.verb == "update" else None
    return bool(entries) and all(entry.get("manager") != _MANAGER for entry in entries or ())
