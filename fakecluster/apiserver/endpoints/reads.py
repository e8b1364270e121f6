"""Get and list. As `k8s.io/apiserver/pkg/endpoints/handlers/get.go`."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import msgspec

from fakecluster import errors
from fakecluster.apiserver.codec import encoding
from fakecluster.apiserver.endpoints import options
from fakecluster.apiserver.registry.conversion import BATCH
from fakecluster.apiserver.registry.generic import Registry
from fakecluster.apiserver.registry.selection import Selection
from fakecluster.apiserver.request import Response, RoutedRequest
from fakecluster.apiserver.storage.records import Record
from fakecluster.apiserver.storage.store import Compacted, Store
from schedcore.kube.api import ApiError
from schedcore.model.objects import Key, Obj

_LATEST = -1
"""In a continue token: go on from the same key, at whatever revision the store has by then."""


class Page(NamedTuple):
    records: Sequence[Record]
    metadata: Obj


async def get(registry: Registry, request: RoutedRequest) -> Response:
    asked_revision(registry.store, request)
    return encoding.respond(request, 200, await registry.read(request), registry.now)


async def list_objects(registry: Registry, request: RoutedRequest) -> Response:
    return encoding.respond_with_list(request, *await page_of(registry, request), registry.now)


def selected(store: Store, revision: int, selection: Selection, after: str = "") -> Iterator[tuple[Key, Record]]:
    """In the order of etcd's keys. Raises Compacted at once. The store must not change while it is read."""
    records, keys = store.ordered(selection.served.table, revision)
    in_scope = filter(selection.matches_key, map(keys.__getitem__, _span(keys, selection.scope.namespace, after)))
    return ((key, records[key]) for key in in_scope if selection.matches(records[key]))


def _span(keys: Sequence[Key], namespace: str, after: str) -> range:
    """The positions of a namespace's keys that come after `after`."""
    first = max(bisect_right(keys, after, key=str), bisect_left(keys, f"{namespace}/" if namespace else "", key=str))
    # 0 is the character after the slash.
    return range(first, bisect_left(keys, f"{namespace}0", key=str) if namespace else len(keys))


async def page_of(registry: Registry, request: RoutedRequest) -> Page:
    """Every page of one list shows the store at the revision of the first."""
    options.check_list(request)
    store = registry.store
    selection, limit = Selection.of(request), max(request.raw.number("limit") or 0, 0)
    revision, after = _position(store, request, limit)
    try:
        matches = selected(store, revision, selection.before_conversion, after)
    except Compacted:
        raise _expired(after) from None
    is_paged = limit and request.query.get("resourceVersion") != "0"  # That means the cache, which knows no pages.
    is_converted = selection.needs_objects and request.served.conversion is not None
    if is_converted:
        matches = await _converted_and_selected(registry, request, selection, list(matches), limit if is_paged else 0)
    page = list(islice(matches, limit) if is_paged else matches)
    metadata: Obj = {"resourceVersion": str(revision)}
    if next(matches, None):
        metadata["continue"] = _token(revision, str(page[-1][0]))
        if not selection.needs_objects:
            _, keys = store.ordered(selection.served.table, revision)
            metadata["remainingItemCount"] = len(_span(keys, request.key.namespace, str(page[-1][0])))
    records = [record for _, record in page]
    return Page(records if is_converted else await registry.converter.from_storage(request, records), metadata)


async def _converted_and_selected(
    registry: Registry, request: RoutedRequest, selection: Selection, entries: list[tuple[Key, Record]], limit: int
) -> Iterator[tuple[Key, Record]]:
    """With a limit, it converts only until it is known whether another page follows."""
    matches: list[tuple[Key, Record]] = []
    for start in range(0, len(entries), BATCH):
        keys, stored = zip(*entries[start : start + BATCH], strict=True)
        records = await registry.converter.from_storage(request, stored)
        matches += ((key, record) for key, record in zip(keys, records, strict=True) if selection.matches(record))
        if 0 < limit < len(matches):
            break
    return iter(matches)


def parse_revision(request: RoutedRequest) -> int:
    """The `resourceVersion` of the query, or 0."""
    text = request.query.get("resourceVersion") or "0"
    if not (text.isascii() and text.isdigit() and len(text) < 20):
        raise errors.bad_request(f'invalid resource version: strconv.ParseUint: parsing "{text}": invalid syntax')
    return int(text)


def asked_revision(store: Store, request: RoutedRequest) -> int:
    """As `parse_revision`, but a future revision is refused. A real server first waits three seconds for it."""
    asked = parse_revision(request)
    if asked > store.revision:
        cause = {"reason": "ResourceVersionTooLarge", "message": "Too large resource version"}
        message = f"Timeout: Too large resource version: {asked}, current: {store.revision}"
        raise ApiError(504, "Timeout", message, {"causes": [cause], "retryAfterSeconds": 1})
    return asked


def _position(store: Store, request: RoutedRequest, limit: int) -> tuple[int, str]:
    if token := request.query.get("continue"):
        if parse_revision(request):
            raise errors.bad_request("specifying resource version is not allowed when using continue")
        try:
            revision, after = msgspec.json.decode(urlsafe_b64decode(token), type=tuple[int, str])
        except (ValueError, RecursionError):
            raise errors.bad_request("invalid continue token: continue key is not valid") from None
        return store.revision if revision == _LATEST else min(revision, store.revision), after
    asked, match = asked_revision(store, request), request.query.get("resourceVersionMatch")
    is_exact = match == "Exact" or (limit and not match)
    return asked if asked and is_exact else store.revision, ""


def _token(revision: int, after: str) -> str:
    return urlsafe_b64encode(msgspec.json.encode([revision, after])).decode()


def _expired(after: str) -> ApiError:
    if not after:
        return ApiError(410, "Expired", "The resourceVersion for the provided list is too old.")
    message = (
        "The provided continue parameter is too old to display a consistent list result. "
        "Start a new list, or go on with the token in this reply, which shows later changes."
    )
    return errors.ExpiredPage(message, _token(_LATEST, after))
