"""Between autoscaling/v2 and v1. What v1 has no field for, it carries as JSON in annotations.

As `pkg/apis/autoscaling/v1`.
"""

import json
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from fakecluster.schema import builtin, tables
from fakecluster.schema.paths import Mismatch
from schedcore.model.objects import Obj, annotations_of, dig

_ROUND_TRIP_ANNOTATIONS = _METRICS, _BEHAVIOR, _CURRENT_METRICS, _CONDITIONS = tuple(
    f"autoscaling.alpha.kubernetes.io/{name}" for name in ("metrics", "behavior", "current-metrics", "conditions")
)
_Layout: TypeAlias = Mapping[str, Mapping[str, str]]
"""For each source of metrics, its fields in v1 and their paths in v2. A field with `!` is "0" when absent."""

_NAME, _SELECTOR = "metric.name", "metric.selector"
_TARGETS: _Layout = {
    "object": {
        "target": "describedObject",
        "metricName": _NAME,
        "targetValue!": "target.value",
        "selector": _SELECTOR,
        "averageValue": "target.averageValue",
    },
    "pods": {"metricName": _NAME, "targetAverageValue!": "target.averageValue", "selector": _SELECTOR},
    "resource": {
        "name": "name",
        "targetAverageUtilization": "target.averageUtilization",
        "targetAverageValue": "target.averageValue",
    },
    "containerResource": {
        "name": "name",
        "targetAverageUtilization": "target.averageUtilization",
        "targetAverageValue": "target.averageValue",
        "container": "container",
    },
    "external": {
        "metricName": _NAME,
        "metricSelector": _SELECTOR,
        "targetValue": "target.value",
        "targetAverageValue": "target.averageValue",
    },
}
_METRIC_STATUSES: _Layout = {
    "object": {
        "target": "describedObject",
        "metricName": _NAME,
        "currentValue!": "current.value",
        "selector": _SELECTOR,
        "averageValue": "current.averageValue",
    },
    "pods": {"metricName": _NAME, "currentAverageValue!": "current.averageValue", "selector": _SELECTOR},
    "resource": {
        "name": "name",
        "currentAverageUtilization": "current.averageUtilization",
        "currentAverageValue!": "current.averageValue",
    },
    "containerResource": {
        "name": "name",
        "currentAverageUtilization": "current.averageUtilization",
        "currentAverageValue!": "current.averageValue",
        "container": "container",
    },
    "external": {
        "metricName": _NAME,
        "metricSelector": _SELECTOR,
        "currentValue!": "current.value",
        "currentAverageValue": "current.averageValue",
    },
}
_ORDERS = {
    "target": ("kind", "name", "apiVersion"),
    "selector": ("matchLabels", "matchExpressions"),
    "metricSelector": ("matchLabels", "matchExpressions"),
    "matchExpressions": ("key", "operator", "values"),
    "conditions": ("type", "status", "lastTransitionTime", "reason", "message"),
}
"""The order in which Go writes the fields of the structs under these names."""


def cpu_metric(utilization: int = 80) -> Obj:
    target = {"type": "Utilization", "averageUtilization": utilization}
    return {"type": "Resource", "resource": {"name": "cpu", "target": target}}


def drop_round_trip_annotations(obj: Obj) -> None:
    _annotate(obj, {})


def to_v1(stored: Obj) -> Obj:
    spec, status = dict(stored["spec"]), dict(stored["status"])
    metrics, readings = spec.pop("metrics", []), status.pop("currentMetrics", None) or []
    if targets := _cpu_utilizations(metrics, "target"):
        spec["targetCPUUtilizationPercentage"] = targets[0]
    if current := _cpu_utilizations(readings, "current"):
        status["currentCPUUtilizationPercentage"] = current[-1]
    carried = {
        _METRICS: [_flatten(each, _TARGETS) for each in metrics if not _cpu_utilizations([each], "target")],
        _BEHAVIOR: _internal_behavior(spec.pop("behavior")) if "behavior" in spec else None,
        _CURRENT_METRICS: [_flatten(each, _METRIC_STATUSES) for each in readings],
        _CONDITIONS: _ordered("conditions", status.pop("conditions", [])),
    }
    obj = stored | {"spec": spec, "status": {"currentReplicas": 0} | status}
    _annotate(
        obj,
        {key: json.dumps(value, ensure_ascii=False, separators=(",", ":")) for key, value in carried.items() if value},
    )
    return obj


def to_v2(shown: Obj) -> Obj:
    spec, status = dict(shown["spec"]), dict(shown["status"])
    metrics = (
        _from_annotation(shown, _METRICS, "spec", "metrics", lambda items: [_nest_target(each) for each in items]) or []
    )
    if "targetCPUUtilizationPercentage" in spec:
        metrics.append(cpu_metric(spec.pop("targetCPUUtilizationPercentage")))
    spec["metrics"] = metrics or [cpu_metric()]
    if behavior := _from_annotation(shown, _BEHAVIOR, "spec", "behavior", _lower_initials):
        spec["behavior"] = behavior
    readings = _from_annotation(
        shown,
        _CURRENT_METRICS,
        "status",
        "currentMetrics",
        lambda items: [_nest(each, _METRIC_STATUSES) for each in items],
    )
    if (utilization := status.pop("currentCPUUtilizationPercentage", None)) is not None and not readings:
        readings = [{"type": "Resource", "resource": {"name": "cpu", "current": {"averageUtilization": utilization}}}]
    status["currentMetrics"] = readings
    if conditions := _from_annotation(shown, _CONDITIONS, "status", "conditions", list):
        status["conditions"] = conditions
    if not status.get("currentReplicas"):
        status.pop("currentReplicas", None)
    obj = shown | {"spec": spec, "status": status}
    drop_round_trip_annotations(obj)
    return obj


def _annotate(obj: Obj, carried: dict[str, str]) -> None:
    """Replace the conversion annotations of `obj` with these, in a copy of its metadata."""
    annotations = {
        key: text for key, text in annotations_of(obj).items() if key not in _ROUND_TRIP_ANNOTATIONS
    } | carried
    metadata = {name: value for name, value in obj["metadata"].items() if name != "annotations"}
    obj["metadata"] = metadata | ({"annotations": annotations} if annotations else {})


def _from_annotation(shown: Obj, key: str, section: str, name: str, reshape: Callable[[Any], Any]) -> Any:
    """The field of v2 that an annotation holds. The real server too ignores one that it cannot read."""
    text, schema = annotations_of(shown).get(key), tables.schema_of("autoscaling/v2", "HorizontalPodAutoscaler")
    if not text or not schema:
        return None
    try:
        return builtin.conform({section: {name: reshape(json.loads(text))}}, schema, [])[section].get(name)
    except (ValueError, TypeError, RecursionError, Mismatch):
        return None


def _cpu_utilizations(metrics: list[Obj], part: str) -> list[int]:
    on_cpu = (each for each in metrics if each["type"] == "Resource" and dig(each, "resource", "name") == "cpu")
    found = (each["resource"][part].get("averageUtilization") for each in on_cpu)
    return [utilization for utilization in found if utilization is not None]


def _flatten(metric: Obj, layout: _Layout) -> Obj:
    flat = {"type": metric["type"]}
    for source in (each for each in layout if each in metric):
        flat[source] = {}
        for field, path in layout[source].items():
            name, value = field.rstrip("!"), dig(metric[source], *path.split("."))
            if value is not None or name != field:
                flat[source][name] = "0" if value is None else _ordered(name, value)
    return flat


def _nest(flat: Any, layout: _Layout) -> Obj:
    metric = {"type": dig(flat, "type")}
    for source in (each for each in layout if dig(flat, each) is not None):
        metric[source] = {}
        for field, path in layout[source].items():
            value, (parent, _, name) = dig(flat, source, field.rstrip("!")), path.rpartition(".")
            holder = metric[source].setdefault(parent, {}) if parent else metric[source]
            holder[name] = "0" if value is None and field.endswith("!") else value
    return metric


def _nest_target(flat: Any) -> Obj:
    """A target has no type in v1, so it follows from the figures that are given."""
    metric = _nest(flat, _TARGETS)
    for source in metric.keys() & _TARGETS.keys():
        target = metric[source]["target"]
        if target.get("averageUtilization") is not None:
            target["type"] = "Utilization"
        elif target.get("value") is not None and (source == "external" or target["averageValue"] is None):
            target["type"] = "Value"
        else:
            target["type"] = "AverageValue"
    return metric


def _ordered(name: str, value: Any) -> Any:
    if isinstance(value, list):
        return [_ordered(name, item) for item in value]
    if isinstance(value, dict):
        return {key: _ordered(key, value[key]) for key in _ORDERS.get(name) or sorted(value) if key in value}
    return value


def _internal_behavior(behavior: Obj) -> Obj:
    """It is carried in Go's internal form: capitalised, and with every absent field as null."""

    def spell(fields: Obj | None, *names: str) -> Obj | None:
        return None if fields is None else {name[0].upper() + name[1:]: fields.get(name) for name in names}

    def convert_rules(rules: Obj | None) -> Obj | None:
        if rules and "policies" in rules:
            rules = rules | {"policies": [spell(each, "type", "value", "periodSeconds") for each in rules["policies"]]}
        return spell(rules, "stabilizationWindowSeconds", "selectPolicy", "policies", "tolerance")

    return {"ScaleUp": convert_rules(behavior.get("scaleUp")), "ScaleDown": convert_rules(behavior.get("scaleDown"))}


def _lower_initials(value: Any) -> Any:
    if isinstance(value, dict):
        return {key[:1].lower() + key[1:]: _lower_initials(item) for key, item in value.items()}
    return list(map(_lower_initials, value)) if isinstance(value, list) else value
