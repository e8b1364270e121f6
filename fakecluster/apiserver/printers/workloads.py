"""The columns of workloads, autoscalers and disruption budgets."""

from fakecluster.apiserver.printers import cells
from fakecluster.apiserver.printers.cells import (
    NONE,
    UNKNOWN,
    at,
    computed,
    containers,
    counted,
    field,
    formatted,
    items,
    wide,
)
from fakecluster.apiserver.printers.column import AGE, NAME, Column, Columns, duration, since
from schedcore.model.objects import Obj, controller_of, has_condition, is_deleting
from schedcore.model.times import parse_timestamp

_TEMPLATE = wide(*containers("spec.template.spec"))
_SELECTED = (*_TEMPLATE, *wide(formatted("Selector", "spec.selector", cells.selector)))
_SOURCES = {
    "Resource": "resource",
    "ContainerResource": "containerResource",
    "Pods": "pods",
    "Object": "object",
    "External": "external",
}


def _count(name: str, path: str) -> Column:
    return field(name, path, 0, "integer")


def _ready(workload: Obj) -> str:
    return f"{at(workload, 'status.readyReplicas') or 0}/{at(workload, 'spec.replicas')}"


def _job_status(job: Obj) -> str:
    stages = ("Complete", "Failed", "Terminating", "Suspended", "FailureTarget", "SuccessCriteriaMet")
    reached = (each for each in stages if (is_deleting(job) if each == "Terminating" else has_condition(job, each)))
    return next(reached, "Running")


def _job_completions(job: Obj) -> str:
    succeeded, spec = at(job, "status.succeeded") or 0, job["spec"]
    if "completions" in spec:
        return f"{succeeded}/{spec['completions']}"
    return f"{succeeded}/1 of {spec['parallelism']}" if spec["parallelism"] > 1 else f"{succeeded}/1"


def _job_duration(job: Obj, now: float) -> str:
    start, end = at(job, "status.startTime"), at(job, "status.completionTime")
    return duration((parse_timestamp(end) if end else now) - parse_timestamp(start)) if start else ""


def _last_schedule(cron_job: Obj, now: float) -> str:
    last = at(cron_job, "status.lastScheduleTime")
    return since(last, now) if last else NONE


def _controller(revision: Obj) -> str:
    owner = controller_of(revision)
    if owner is None:
        return NONE
    group = owner["apiVersion"].rpartition("/")[0]
    return f"{owner['kind']}.{group}".rstrip(".").lower() + f"/{owner['name']}"


def _targets(autoscaler: Obj) -> str:
    readings = dict(enumerate(items(autoscaler, "status.currentMetrics")))
    texts = [_target(metric, readings.get(i, {})) for i, metric in enumerate(items(autoscaler, "spec.metrics"))]
    return cells.abridged(texts, NONE, most=2, separator=", ")


def _target(metric: Obj, reading: Obj) -> str:
    """A reading belongs to the metric at the same position."""
    name = _SOURCES[metric["type"]]
    target, current = metric[name]["target"], at(reading, f"{name}.current")
    is_average = "averageValue" in target
    if name in ("resource", "containerResource") and not is_average:
        figures = (at(current, "averageUtilization"), target.get("averageUtilization"))
        text = "/".join(UNKNOWN if figure is None else f"{figure}%" for figure in figures)
    else:
        figure = "averageValue" if is_average else "value"
        is_checked = current is None or (is_average and name in ("object", "external"))
        text = f"{at(current, figure) or (UNKNOWN if is_checked else '<nil>')}/{target.get(figure)}"
    if name in ("resource", "containerResource"):
        return f"{metric[name]['name']}: {text}"
    return f"{text} (avg)" if is_average and name != "pods" else text


def _amount(amount: int | str | None) -> str:
    return "N/A" if amount is None else str(amount)


_REPLICAS = (
    NAME,
    _count("Desired", "spec.replicas"),
    _count("Current", "status.replicas"),
    _count("Ready", "status.readyReplicas"),
    AGE,
)

COLUMNS: Columns = {
    "replicasets.apps": (*_REPLICAS, *_SELECTED),
    "replicationcontrollers": (*_REPLICAS, *_TEMPLATE, *wide(formatted("Selector", "spec.selector", cells.labels))),
    "deployments.apps": (
        NAME,
        computed("Ready", _ready),
        field("Up-to-date", "status.updatedReplicas", 0),
        field("Available", "status.availableReplicas", 0),
        AGE,
        *_SELECTED,
    ),
    "statefulsets.apps": (NAME, computed("Ready", _ready), AGE, *_TEMPLATE),
    "daemonsets.apps": (
        NAME,
        _count("Desired", "status.desiredNumberScheduled"),
        _count("Current", "status.currentNumberScheduled"),
        _count("Ready", "status.numberReady"),
        _count("Up-to-date", "status.updatedNumberScheduled"),
        _count("Available", "status.numberAvailable"),
        formatted("Node Selector", "spec.template.spec.nodeSelector", cells.labels),
        AGE,
        *_SELECTED,
    ),
    "controllerrevisions.apps": (NAME, computed("Controller", _controller), field("Revision", "revision", 0), AGE),
    "jobs.batch": (
        NAME,
        computed("Status", _job_status),
        computed("Completions", _job_completions),
        Column("Duration", _job_duration),
        AGE,
        *_SELECTED,
    ),
    "cronjobs.batch": (
        NAME,
        field("Schedule", "spec.schedule"),
        field("Timezone", "spec.timeZone", NONE),
        formatted("Suspend", "spec.suspend", str, "boolean"),
        counted("Active", "status.active", type="integer"),
        Column("Last Schedule", _last_schedule),
        AGE,
        *wide(*containers("spec.jobTemplate.spec.template.spec")),
        *wide(formatted("Selector", "spec.jobTemplate.spec.selector", cells.selector)),
    ),
    "horizontalpodautoscalers.autoscaling": (
        NAME,
        formatted("Reference", "spec.scaleTargetRef", "{0[kind]}/{0[name]}".format),
        computed("Targets", _targets),
        formatted("MinPods", "spec.minReplicas", str),
        field("MaxPods", "spec.maxReplicas"),
        field("Replicas", "status.currentReplicas", 0),
        AGE,
    ),
    "poddisruptionbudgets.policy": (
        NAME,
        formatted("Min Available", "spec.minAvailable", _amount),
        formatted("Max Unavailable", "spec.maxUnavailable", _amount),
        _count("Allowed Disruptions", "status.disruptionsAllowed"),
        AGE,
    ),
}
