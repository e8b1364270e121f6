"""The `status` subresource of a pod."""

from collections.abc import Iterator

from fakecluster.apiserver.kinds.pods import feature_gates, podspec
from fakecluster.apiserver.kinds.pods.validation.common import validate_id
from fakecluster.validation import addresses, names
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj
from schedcore.model.pods import is_sidecar

_NOT_NEGATIVE = "must be a non-negative integer"


def prepare_status(status: Obj, old: Obj) -> None:
    """Keep what a client that does not know the newer fields would wipe."""
    feature_gates.drop_from_status(status)
    for name in ("qosClass", "observedGeneration"):
        if name in old:
            status.setdefault(name, old[name])
    generations: dict[str, list[int]] = {}
    for condition in old.get("conditions", ()):
        generations.setdefault(condition["type"], []).append(condition.get("observedGeneration", 0))
    for condition in status.get("conditions", ()):
        if (earlier := generations.get(condition["type"])) and (generation := earlier.pop(0)):
            condition.setdefault("observedGeneration", generation)


def validate_status(status: Field, old_pod: Obj) -> None:
    spec, old = old_pod["spec"], old_pod["status"]
    for condition in status["conditions"]:
        condition["Type"].with_value(condition.value["type"]).matches(names.qualified_name)
        condition["observedGeneration"].at_least(0, _NOT_NEGATIVE)
    if nominated := status["nominatedNodeName"]:
        nominated.matches(names.subdomain)
    status["observedGeneration"].at_least(0, _NOT_NEGATIVE)
    status["qosClass"].immutable(old.get("qosClass"))
    for group in podspec.STATUS_GROUPS:
        if group in status.value:
            _validate_transitions(status[group], old.get(group, []), spec, group)
            _validate_users(status[group], spec)
    _validate_claims(status["resourceClaimStatuses"], spec)
    for group in ("podIPs", "hostIPs"):
        _validate_addresses(status[group])
    for first in list(status["hostIPs"])[:1]:
        if first.value["ip"] != status.value.get("hostIP", ""):
            first["ip"].invalid("must be equal to `hostIP`")


def status_warnings(status: Field) -> Iterator[str]:
    for entry in (*status["podIPs"], *status["hostIPs"]):
        yield from addresses.ip_warnings(entry["ip"])


def _validate_transitions(statuses: Field, old: list[Obj], spec: Obj, group: str) -> None:
    """A container that has ended, and that its pod would not restart, stays ended."""
    policy = "Never" if group == "ephemeralContainerStatuses" else spec["restartPolicy"]
    if policy == "Always":
        return
    may_restart = set()
    if group == "initContainerStatuses":
        may_restart = {each["name"] for each in spec.get("initContainers", ()) if is_sidecar(each)}
    alive = {each["name"] for each in statuses.value if "terminated" not in each["state"]} - may_restart
    for before in statuses.with_value(old):
        end = before.value["state"].get("terminated")
        if end and before.value["name"] in alive and (policy == "Never" or not end["exitCode"]):
            before["state"].forbidden("may not be transitioned to non-terminated state")


def _validate_users(statuses: Field, spec: Obj) -> None:
    for user in (status["user"]["linux"] for status in statuses if "user" in status.value):
        if user and podspec.is_windows(spec):
            user.forbidden("cannot be set for a windows pod")
        elif user:
            user["uid"].between(0, 2**32 - 1)
            for group in (user["gid"], *user["supplementalGroups"]):
                validate_id(group)


def _validate_claims(statuses: Field, spec: Obj) -> None:
    claims = {claim["name"] for claim in spec.get("resourceClaims", ())}
    seen: set[str] = set()
    for status in statuses:
        name = status["name"]
        if name.value not in claims:
            name.invalid("must match the name of an entry in `spec.resourceClaims`")
        name.unique_in(seen)
        if "resourceClaimName" in status.value:
            name.with_value(status.value["resourceClaimName"]).matches(names.subdomain)


def _validate_addresses(entries: Field) -> None:
    texts = [entry["ip"] for entry in entries.value or ()]
    for text in entries.with_value(texts):
        text.matches(addresses.loose_ip)
    broken = [(i, text) for i, text in enumerate(texts) if addresses.parse_ip(text) is None]
    if broken and len(texts) > 1:
        entries.internal("failed to check for dual stack with error:invalid IP[{}]: {}".format(*broken[0]))
    if len(texts) > 1 and (broken or len(texts) > 2 or len({":" in text for text in texts}) < 2):
        entries.invalid("may specify no more than one IP for each IP family")
