"""The form in which a client wants objects: whole, as metadata alone, or as a Table; in JSON or YAML.

As `k8s.io/apiserver/pkg/endpoints/handlers/response.go`.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import msgspec

from fakecluster import errors
from fakecluster.apiserver.codec.decoding import PROTOBUF, YAML
from fakecluster.apiserver.kinds.strategy import not_modelled
from fakecluster.apiserver.printers.registry import row_conditions
from fakecluster.apiserver.request import Response, RoutedRequest
from fakecluster.apiserver.storage.records import Record
from schedcore.files.writer import to_yaml
from schedcore.kube.api import JSON, ApiError
from schedcore.model.objects import Obj

TABLE, METADATA, METADATA_LIST = "Table", "PartialObjectMetadata", "PartialObjectMetadataList"
_JSON_RANGES = (JSON, "application/*", "*/*")


class MediaTypeOptions(NamedTuple):
    media_type: str = JSON
    convert_to: str = ""
    """The `as` parameter: Table or PartialObjectMetadata(List). Empty for whole objects."""
    api_version: str = ""


@lru_cache(maxsize=64)
def negotiate(accept: str) -> MediaTypeOptions:
    """The best media type in an Accept header that the server can produce. Raises ApiError."""
    offers = []
    for clause in (accept or JSON).split(","):
        media_type, *parameters = (part.strip() for part in clause.split(";"))
        given = {name: value for name, _, value in (parameter.partition("=") for parameter in parameters)}
        convert_to, api_version = given.get("as", ""), f"{given.get('g')}/{given.get('v')}"
        is_known = convert_to in (TABLE, METADATA, METADATA_LIST) and api_version in (
            "meta.k8s.io/v1",
            "meta.k8s.io/v1beta1",
        )
        if (is_known or not convert_to) and media_type in (*_JSON_RANGES, YAML, PROTOBUF):
            wanted = MediaTypeOptions(JSON if media_type in _JSON_RANGES else media_type, convert_to, api_version)
            offers.append((media_type == PROTOBUF, -_quality(given.get("q", "1")), "*" in media_type, wanted))
    if not offers:
        raise ApiError(406, "NotAcceptable", f"only the following media types are accepted: {JSON}, {YAML}, {PROTOBUF}")
    return min(offers, key=lambda offer: offer[:-1])[-1]


def _quality(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return 0


def check(request: RoutedRequest) -> None:
    """Refuse an Accept header that cannot be satisfied, before anything is written. Raises ApiError."""
    wanted = negotiate(request.raw.accept)
    if wanted.media_type == PROTOBUF:
        request.warnings.append(not_modelled("protobuf replies", "this one is JSON"))
    is_list = request.verb in ("list", "deletecollection")
    if wanted.convert_to == (METADATA if is_list else METADATA_LIST):
        found = "a list" if is_list else "not a list"
        raise ApiError(406, "NotAcceptable", f"you requested {wanted.convert_to}, but the requested object is {found}")
    if wanted.convert_to == TABLE and request.query.get("includeObject", "") not in ("", "None", "Metadata", "Object"):
        raise errors.bad_request(
            "Unable to convert to Table as requested: includeObject must be None, Metadata or Object"
        )


def respond(request: RoutedRequest, code: int, obj: Obj | Record, now: Callable[[], float]) -> Response:
    """`obj` is a stored record, or an object as the request's version shows it."""
    return _encoded(request, code, one(request, obj, now))


def one(request: RoutedRequest, obj: Obj | Record, now: Callable[[], float], with_headers: bool = True) -> bytes:
    """One object as JSON."""
    served, wanted = request.served, negotiate(request.raw.accept)
    if not wanted.convert_to:
        return served.typed(served.show(obj) if isinstance(obj, Record) else msgspec.json.encode(obj))
    obj = served.load(obj) if isinstance(obj, Record) else obj
    if wanted.convert_to != TABLE:
        return msgspec.json.encode(_metadata_only(obj, wanted))
    metadata = {name: value for name, value in obj["metadata"].items() if name == "resourceVersion"}
    table = _table(request, wanted, [obj], metadata, now())
    return msgspec.json.encode(table if with_headers else table | {"columnDefinitions": None})


def respond_with_list(
    request: RoutedRequest, records: Sequence[Record], metadata: Obj, now: Callable[[], float]
) -> Response:
    served, wanted = request.served, negotiate(request.raw.accept)
    document: Obj
    if wanted.convert_to == TABLE:
        document = _table(request, wanted, list(map(served.load, records)), metadata, now())
    elif wanted.convert_to:
        items = [_metadata_only(served.load(record), wanted) for record in records]
        document = {
            "kind": METADATA_LIST,
            "apiVersion": wanted.api_version,
            "metadata": metadata,
            "items": items or None,
        }
    else:
        # Custom resources have no Go type, so their items repeat their kind, and their `continue` is never left out.
        shown = [served.typed(served.show(r)) if served.is_custom else served.show(r) for r in records]
        document = {
            "kind": served.list_kind,
            "apiVersion": served.resource.api_version,
            "metadata": {"continue": "", **metadata} if served.is_custom else metadata,
            "items": list(map(msgspec.Raw, shown)),
        }
    return _encoded(request, 200, msgspec.json.encode(document))


def _encoded(request: RoutedRequest, code: int, body: bytes) -> Response:
    if negotiate(request.raw.accept).media_type == YAML:
        text = to_yaml(msgspec.json.decode(body))
        return Response(code, text.encode(), request.warnings, YAML)
    return Response.of_json(code, body, request.warnings)


def _metadata_only(obj: Obj, wanted: MediaTypeOptions) -> Obj:
    return {"kind": METADATA, "apiVersion": wanted.api_version, "metadata": obj["metadata"]}


def _table(request: RoutedRequest, wanted: MediaTypeOptions, objects: list[Obj], metadata: Obj, now: float) -> Obj:
    served, included = request.served, request.query.get("includeObject")

    def row(obj: Obj) -> Obj:
        stored = obj if served.is_custom else served.strategy.to_storage(obj)
        whole = served.resource.typed(obj) if included == "Object" else _metadata_only(obj, wanted)
        cells = [column.cell(stored, now) for column in served.columns]
        marks = {"conditions": conditions} if (conditions := row_conditions(served.table, stored)) else {}
        return {"cells": cells, **marks, "object": None if included == "None" else whole}

    headers = [{name: value for name, value in each._asdict().items() if name != "cell"} for each in served.columns]
    rows = list(map(row, objects))
    return {
        "kind": TABLE,
        "apiVersion": wanted.api_version,
        "metadata": metadata,
        "columnDefinitions": headers,
        "rows": rows,
    }
