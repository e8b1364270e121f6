"""DaemonSets. As `pkg/registry/apps/daemonset`."""

import re

from fakecluster import errors
from fakecluster.apiserver.attributes import Attributes
from fakecluster.apiserver.kinds import workload
from fakecluster.apiserver.kinds.pods.templates import default_template
from fakecluster.apiserver.kinds.strategy import fill
from fakecluster.apiserver.kinds.workload import Workload
from fakecluster.validation.field import Field, show
from fakecluster.validation.metadata import validate_selector
from fakecluster.validation.percentages import number_in, validate_bounded_amount
from schedcore.model.objects import Obj, annotations_of
from schedcore.model.workloads import TEMPLATE_GENERATION

"""A field of an older API version, which lives on as an annotation that every DaemonSet has."""
_COUNTS = (
    "currentNumberScheduled",
    "numberMisscheduled",
    "desiredNumberScheduled",
    "numberReady",
    "observedGeneration",
    "updatedNumberScheduled",
    "numberAvailable",
    "numberUnavailable",
)


class DaemonSet(Workload):
    warns_about_name = False

    def default(self, obj: Obj) -> None:
        spec = fill(obj["spec"], revisionHistoryLimit=10)
        default_template(spec["template"])
        strategy = fill(spec["updateStrategy"], type="RollingUpdate")
        if strategy["type"] == "RollingUpdate":
            strategy["rollingUpdate"] = {"maxUnavailable": 1, "maxSurge": 0} | strategy.get("rollingUpdate", {})
        elif "rollingUpdate" in strategy:
            strategy["rollingUpdate"] = {"maxUnavailable": 0, "maxSurge": 0} | strategy["rollingUpdate"]
        _set_template_generation(obj, _template_generation(obj))

    def prepare_for_create(self, obj: Obj, attributes: Attributes) -> None:
        super().prepare_for_create(obj, attributes)
        _set_template_generation(obj, max(_template_generation(obj), 1))

    def prepare_for_update(self, obj: Obj, old: Obj, attributes: Attributes) -> None:
        super().prepare_for_update(obj, old, attributes)
        _set_template_generation(obj, _template_generation(old) + (obj["spec"]["template"] != old["spec"]["template"]))

    def validate(self, obj: Field) -> None:
        spec = obj["spec"]
        selector = spec["selector"]
        if validate_selector(selector):
            workload.validate_selected(spec["template"], selector.value)
        if selector.is_set and not selector:
            selector.invalid("empty selector is invalid for daemonset")
        workload.validate_long_running_template(spec["template"], "DaemonSet")
        workload.validate_counts(spec, "minReadySeconds", "revisionHistoryLimit")
        _validate_strategy(spec["updateStrategy"])

    def validate_status(self, status: Field, old: Obj) -> None:
        workload.validate_counts(status, *_COUNTS)
        workload.validate_collision_count(status, old)


def _template_generation(obj: Obj) -> int:
    text = annotations_of(obj).get(TEMPLATE_GENERATION, "0")
    if not re.fullmatch("[+-]?[0-9]{1,18}", text):
        why = f"strconv.ParseInt: parsing {show(text)}: invalid syntax"
        raise errors.bad_request(f'DaemonSet in version "v1" cannot be handled as a DaemonSet: {why}')
    return int(text)


def _set_template_generation(obj: Obj, generation: int) -> None:
    obj["metadata"]["annotations"] = annotations_of(obj) | {TEMPLATE_GENERATION: str(generation)}


def _validate_strategy(strategy: Field) -> None:
    if strategy["type"].value == "RollingUpdate":
        unavailable, surge = strategy["rollingUpdate"]["maxUnavailable"], strategy["rollingUpdate"]["maxSurge"]
        validate_bounded_amount(unavailable)
        validate_bounded_amount(surge)
        if number_in(unavailable.value) and number_in(surge.value):
            surge.invalid("may not be set when maxUnavailable is non-zero")
        elif not number_in(unavailable.value) and not number_in(surge.value):
            unavailable.missing("cannot be 0 when maxSurge is 0")
    elif strategy["type"].value != "OnDelete":
        strategy.unsupported(["RollingUpdate", "OnDelete"])
