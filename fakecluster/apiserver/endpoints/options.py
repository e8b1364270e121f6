"""Checks the options of a request, which its query carries, and for a delete its body too.

As `k8s.io/apimachinery/pkg/apis/meta/v1/validation`.
"""

from fakecluster import errors
from fakecluster.apiserver.codec import decoding
from fakecluster.apiserver.codec.decoding import APPLY_PATCH
from fakecluster.apiserver.request import RoutedRequest
from fakecluster.schema import builtin, tables
from fakecluster.schema.paths import Mismatch
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj

_POLICIES = ("Foreground", "Background", "Orphan")
_LONGEST_MANAGER = 128


def check_write(request: RoutedRequest) -> None:
    """For create, update and patch."""
    if not request.query and request.raw.media_type != APPLY_PATCH:
        return
    options = Field(dict(request.query))
    manager = options["fieldManager"]
    if request.verb == "patch" and request.raw.media_type == APPLY_PATCH:
        manager.require("is required for apply patch")
    elif request.verb == "patch" and options["force"].is_set:
        options["force"].forbidden("may not be specified for non-apply patch")
    if len((manager.value or "").encode()) > _LONGEST_MANAGER:
        manager.too_long(_LONGEST_MANAGER)
    for position, character in enumerate(manager.value or ""):
        if not character.isprintable():
            manager.invalid(f"invalid character U+{ord(character):04X} (at position {position})")
    if options["dryRun"].value not in (None, "All"):
        options["dryRun"].unsupported(["All"], [options["dryRun"].value])
    options["fieldValidation"].one_of(["", "Ignore", "Strict", "Warn"])
    _refuse(options, f"{request.verb.title()}Options")


def manager_of(request: RoutedRequest) -> str:
    """The field manager: the one that the request names, or the program in its User-Agent."""
    return request.query.get("fieldManager") or request.raw.agent.partition("/")[0][:_LONGEST_MANAGER]


def of_delete(request: RoutedRequest) -> Obj:
    """Checked DeleteOptions. The query counts only if there is no body."""
    raw = request.raw
    if raw.body:
        try:
            options: Obj = builtin.conform(decoding.document(raw), tables.schema_of("v1", "DeleteOptions") or {}, [])
        except Mismatch as error:
            raise errors.bad_request(error.go_text) from None
    else:
        given = {
            "gracePeriodSeconds": raw.number("gracePeriodSeconds"),
            "orphanDependents": raw.flag("orphanDependents") if "orphanDependents" in raw.query else None,
            "propagationPolicy": raw.query.get("propagationPolicy"),
            "dryRun": [raw.query["dryRun"]] if "dryRun" in raw.query else None,
        }
        options = {name: value for name, value in given.items() if value is not None}
    check_delete(options)
    return options


def check_delete(values: Obj) -> None:
    options = Field(values)
    policy = options["propagationPolicy"]
    if policy.is_set and options["orphanDependents"].is_set:
        policy.invalid("orphanDependents and deletionPropagation cannot be both set")
    if policy.is_set and policy.value not in _POLICIES:
        policy.unsupported([*_POLICIES, "nil"])
    if any(mode.value != "All" for mode in options["dryRun"]):
        options["dryRun"].unsupported(["All"])
    _refuse(options, "DeleteOptions")


def check_list(request: RoutedRequest) -> None:
    """For list, watch and delete-collection."""
    options = Field(dict(request.query))
    match, streams = options["resourceVersionMatch"], options["sendInitialEvents"]
    if request.verb == "watch":
        if streams.is_set and match.value != "NotOlderThan":
            match.forbidden("sendInitialEvents requires setting resourceVersionMatch to NotOlderThan")
        if match and not streams.is_set:
            match.forbidden("resourceVersionMatch is forbidden for watch unless sendInitialEvents is provided")
        if match:
            match.one_of(["NotOlderThan"])
    else:
        if match and not options["resourceVersion"]:
            match.forbidden("resourceVersionMatch is forbidden unless resourceVersion is provided")
        if match and match.value not in ("Exact", "NotOlderThan"):
            match.unsupported(["Exact", "NotOlderThan", ""])
        if match.value == "Exact" and options["resourceVersion"].value == "0":
            match.forbidden('resourceVersionMatch "exact" is forbidden for resourceVersion "0"')
        if streams.is_set:
            streams.forbidden("sendInitialEvents is forbidden for list")
    if match and options["continue"]:
        match.forbidden("resourceVersionMatch is forbidden when continue is provided")
    _refuse(options, "ListOptions")


def _refuse(options: Field, kind: str) -> None:
    if options.causes:
        raise errors.invalid_kind(kind, "", options.causes, group="meta.k8s.io")
