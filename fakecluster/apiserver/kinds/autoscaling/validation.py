"""Validation of the v2 spec of a HorizontalPodAutoscaler. As `pkg/apis/autoscaling/validation`."""

from fakecluster.validation import names
from fakecluster.validation.field import Field
from fakecluster.validation.resource_lists import container_resource_name
from schedcore.model import quantity

_SOURCES = {
    "ContainerResource": "containerResource",
    "External": "external",
    "Object": "object",
    "Pods": "pods",
    "Resource": "resource",
}
_LONGEST_WINDOW, _LONGEST_PERIOD = 3600, 1800


def validate_autoscaler_spec(spec: Field) -> None:
    fewest, most = spec["minReplicas"], spec["maxReplicas"]
    fewest.at_least(1)
    most.at_least(1, "must be greater than 0")
    most.at_least(fewest.value, "must be greater than or equal to `minReplicas`")
    target = spec["scaleTargetRef"]
    _validate_reference(target, needs_group=target["kind"].value != "ReplicationController")
    for metric in spec["metrics"]:
        _validate_metric(metric)
    if fewest.value == 0 and not any(metric["type"].value in ("Object", "External") for metric in spec["metrics"]):
        spec["metrics"].forbidden(
            "must specify at least one Object or External metric to support scaling to zero replicas"
        )
    for direction in ("scaleUp", "scaleDown"):
        if spec["behavior"][direction].is_set:
            _validate_scaling(spec["behavior"][direction])


def _validate_reference(reference: Field, needs_group: bool = False) -> None:
    version = reference["apiVersion"].value or ""
    if version.count("/") > 1:
        reference["apiVersion"].invalid(f"unexpected GroupVersion string: {version}")
    elif needs_group and not version.rpartition("/")[0]:
        reference["apiVersion"].invalid("apiVersion must specify API group", version)
    for name in ("kind", "name"):
        if reference[name].require():
            reference[name].matches(names.path_segment)


def _validate_metric(metric: Field) -> None:
    kind = metric["type"]
    kind.require("must specify a metric source type")
    kind.one_of(_SOURCES)
    given = [name for name in ("object", "external", "pods", "resource", "containerResource") if metric[name].is_set]
    if given:
        _validate_source(given[0], metric[given[0]])
    expected = _SOURCES.get(kind.value)
    if expected and expected not in given:
        metric[expected].missing("must populate information for the given metric source")
    for name in given if len(given) > 1 else ():
        if name != expected:
            metric[name].forbidden("must populate the given metric source only")


def _validate_source(name: str, source: Field) -> None:
    target = source["target"]
    _validate_target(target)
    if name in ("resource", "containerResource"):
        if source["name"].require("must specify a resource name") and name == "containerResource":
            source["name"].matches(container_resource_name)
        _validate_one_of(target, "averageUtilization", "averageValue", "a target raw value", "a target utilization")
    elif source["metric"]["name"].require("must specify a metric name"):
        source["metric"]["name"].matches(names.path_segment)
    match name:
        case "containerResource" if source["container"].require("must specify a container"):
            source["container"].matches(names.label)
        case "external":
            _validate_one_of(target, "value", "averageValue", "a target value for metric", "a per-pod target")
        case "pods":
            target["averageValue"].require("must specify a positive target averageValue")
        case "object":
            _validate_reference(source["describedObject"])
            if not target["value"]:
                target["averageValue"].require("must set either a target value or averageValue")


def _validate_one_of(target: Field, first: str, second: str, *titles: str) -> None:
    if target[first].is_set and target[second].is_set:
        target["value" if first == "value" else second].forbidden(f"may not set both {' and '.join(titles)}")
    elif not target[first].is_set and not target[second].is_set:
        target[second if first == "value" else first].missing(f"must set either {' or '.join(titles)}")


def _validate_target(target: Field) -> None:
    target["type"].require("must specify a metric target type")
    if target["type"].value not in ("Utilization", "Value", "AverageValue"):
        target["type"].invalid("must be either Utilization, Value, or AverageValue")
    for amount in (target["value"], target["averageValue"]):
        if amount and quantity.parse(amount.value) <= 0:
            amount.invalid("must be positive")
    target["averageUtilization"].at_least(1, "must be greater than 0")


def _validate_scaling(rules: Field) -> None:
    window = rules["stabilizationWindowSeconds"]
    window.at_least(0, "must be greater than or equal to zero")
    window.at_most(_LONGEST_WINDOW)
    rules["selectPolicy"].one_of(["Disabled", "Max", "Min"])
    rules["policies"].require("must specify at least one Policy")
    for policy in rules["policies"]:
        policy["type"].one_of(["Percent", "Pods"])
        policy["value"].at_least(1, "must be greater than zero")
        policy["periodSeconds"].at_least(1, "must be greater than zero")
        policy["periodSeconds"].at_most(_LONGEST_PERIOD)
