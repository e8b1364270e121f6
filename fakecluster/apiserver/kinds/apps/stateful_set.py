"""StatefulSets. As `pkg/registry/apps/statefulset`."""

from collections.abc import Iterator

from fakecluster.apiserver.kinds import workload
from fakecluster.apiserver.kinds.core.claim_spec import default_claim_spec, validate_claim_spec
from fakecluster.apiserver.kinds.pods.templates import default_template, validate_template
from fakecluster.apiserver.kinds.pods.volume_warnings import of_bytes
from fakecluster.apiserver.kinds.strategy import fill
from fakecluster.apiserver.kinds.workload import Workload
from fakecluster.validation import names
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj, name_of

_MUTABLE = (
    "replicas",
    "ordinals",
    "template",
    "updateStrategy",
    "revisionHistoryLimit",
    "persistentVolumeClaimRetentionPolicy",
    "minReadySeconds",
)


class StatefulSet(Workload):
    name_rule = staticmethod(names.label)

    def default(self, obj: Obj) -> None:
        spec = fill(obj["spec"], replicas=1, podManagementPolicy="OrderedReady", revisionHistoryLimit=10)
        default_template(spec["template"])
        fill(spec.setdefault("persistentVolumeClaimRetentionPolicy", {}), whenDeleted="Retain", whenScaled="Retain")
        strategy = spec["updateStrategy"]
        if "type" not in strategy:  # `rollingUpdate` is defaulted only together with the type.
            fill(strategy, type="RollingUpdate", rollingUpdate={})
        if "rollingUpdate" in strategy:
            fill(strategy["rollingUpdate"], partition=0)
        for claim in spec.get("volumeClaimTemplates", ()):
            claim |= {"apiVersion": "v1", "kind": "PersistentVolumeClaim"}
            default_claim_spec(claim["spec"])
            fill(claim["status"], phase="Pending")

    def drop_disabled_fields(self, spec: Obj) -> None:
        super().drop_disabled_fields(spec)
        spec["updateStrategy"].get("rollingUpdate", {}).pop("maxUnavailable", None)

    def validate(self, obj: Field) -> None:
        spec = obj["spec"]
        _validate_spec(spec)
        if spec["serviceName"]:
            spec["serviceName"].matches(names.label)
        for claim in spec["volumeClaimTemplates"]:
            validate_claim_spec(claim["spec"])

    def validate_change(self, obj: Field, old: Obj) -> None:
        spec = obj["spec"]
        _validate_spec(spec)
        if any(spec[name].value != old["spec"].get(name) for name in (spec.value | old["spec"]).keys() - _MUTABLE):
            *most, last = (f"'{name}'" for name in _MUTABLE)
            spec.forbidden(
                f"updates to statefulset spec for fields other than {', '.join(most)} and {last} are forbidden"
            )

    def validate_status(self, status: Field, old: Obj) -> None:
        parts = ("readyReplicas", "currentReplicas", "updatedReplicas", "availableReplicas")
        workload.validate_counts(status, "observedGeneration", "replicas", *parts)
        workload.validate_ceiling(status, "replicas", *parts)
        workload.validate_ceiling(status, "readyReplicas", "availableReplicas")
        workload.validate_collision_count(status, old)

    def spec_warnings(self, spec: Field) -> Iterator[str]:
        yield from super().spec_warnings(spec)
        for claim in spec["volumeClaimTemplates"]:
            for side in ("requests", "limits"):
                yield from of_bytes(claim.with_value(claim.value["spec"])["resources"][side].key("storage"))
        if spec["revisionHistoryLimit"].value < 0:
            advice = "a negative value retains all historical revisions; a value >= 0 is recommended"
            yield f"spec.revisionHistoryLimit: {advice}"


def _validate_spec(spec: Field) -> None:
    if spec["podManagementPolicy"].value not in ("OrderedReady", "Parallel"):
        spec["podManagementPolicy"].invalid("must be 'OrderedReady' or 'Parallel'")
    _validate_strategy(spec["updateStrategy"])
    for moment in ("whenDeleted", "whenScaled"):
        spec["persistentVolumeClaimRetentionPolicy"][moment].one_of(["Retain", "Delete"])
    workload.validate_counts(spec, "replicas", "minReadySeconds")
    spec["ordinals"]["start"].at_least(0)
    if workload.validate_own_selector(spec["selector"], "statefulset"):
        workload.validate_selected(spec["template"], spec["selector"].value)
        validate_template(spec["template"].with_value(_with_claimed_volumes(spec.value)))
    else:
        spec["selector"].invalid("")
    workload.validate_long_running(spec["template"]["spec"], "StatefulSet")


def _validate_strategy(strategy: Field) -> None:
    rolling = strategy["rollingUpdate"]
    if strategy["type"].value == "RollingUpdate":
        rolling["partition"].at_least(0)
    elif strategy["type"].value != "OnDelete":
        strategy.invalid("must be 'RollingUpdate' or 'OnDelete'")
    elif rolling.is_set:
        rolling.invalid("only allowed for updateStrategy 'RollingUpdate'")


def _with_claimed_volumes(spec: Obj) -> Obj:
    """The template as its pods will be: each claim template is a volume, and hides another of its name."""
    template: Obj = spec["template"]
    claims = dict.fromkeys(map(name_of, spec.get("volumeClaimTemplates", ())))
    claimed = [{"name": name, "persistentVolumeClaim": {"claimName": name}} for name in claims]
    others = [volume for volume in template["spec"].get("volumes", ()) if volume["name"] not in claims]
    return template | {"spec": template["spec"] | {"volumes": claimed + others}}
