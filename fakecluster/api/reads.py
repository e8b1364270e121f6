"""Get and list."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Iterator, Mapping
from itertools import islice

import msgspec

from fakecluster import refusals
from fakecluster.api.request import Reply, Request
from fakecluster.api.selection import Selection
from fakecluster.store.records import Record
from fakecluster.store.store import Compacted, Store
from schedcore.kube.api import ApiError
from schedcore.model.objects import Key


def existing(store: Store, request: Request) -> Record:
    record = store.get(request.served.table, request.key)
    if record is None:
        raise refusals.not_found(request.served.resource, request.key.name)
    return record


def selected(records: Mapping[Key, Record], selection: Selection, after: str = "") -> Iterator[tuple[Key, Record]]:
    """In the order of etcd's keys."""
    for key in sorted((key for key in records if selection.covers(key) and str(key) > after), key=str):
        if not selection.needs_objects or selection.matches(records[key].load()):
            yield key, records[key]


def list_objects(store: Store, request: Request) -> Reply:
    """Every page of one list shows the store at the revision of the first."""
    served = request.served
    revision, after = _position(store, request)
    try:
        records = store.records(served.table, None if revision == store.revision else revision)
    except Compacted:
        raise refusals.expired(revision, store.oldest_revision) from None
    matches = selected(records, Selection.of(request), after)
    page = list(islice(matches, min(request.number("limit") or len(records), len(records))))
    metadata = {"resourceVersion": str(revision)}
    if next(matches, None):
        metadata["continue"] = urlsafe_b64encode(msgspec.json.encode([revision, str(page[-1][0])])).decode()
    # Only the items of custom resources repeat their kind.
    items = [msgspec.Raw(record.data if served.schema else served.typed(record.data)) for _, record in page]
    head = {"kind": f"{served.resource.kind}List", "apiVersion": served.resource.api_version}
    return Reply(200, msgspec.json.encode({**head, "metadata": metadata, "items": items}))


def _position(store: Store, request: Request) -> tuple[int, str]:
    if token := request.query.get("continue"):
        try:
            return msgspec.json.decode(urlsafe_b64decode(token), type=tuple[int, str])
        except ValueError:
            raise refusals.bad_request("continue key is not valid") from None
    asked = request.number("resourceVersion") or 0
    if asked > store.revision:
        raise ApiError(504, "Timeout", f"Timeout: Too large resource version: {asked}, current: {store.revision}")
    return asked if asked and request.query.get("resourceVersionMatch") == "Exact" else store.revision, ""
