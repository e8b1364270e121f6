"""The completion indexes of an Indexed Job."""

from collections.abc import Iterable
from itertools import groupby

from fakecluster.runtime.edits import with_annotations, with_fields, with_labels
from schedcore.model.objects import Obj, annotations_of, name_of

_INDEX = "batch.kubernetes.io/job-completion-index"
FAILURES = "batch.kubernetes.io/job-index-failure-count"
IGNORED_FAILURES = "batch.kubernetes.io/job-index-ignored-failure-count"
_VARIABLE = "JOB_COMPLETION_INDEX"


def is_indexed(job: Obj) -> bool:
    return bool(job["spec"].get("completionMode") == "Indexed")


def noted(pod: Obj, annotation: str, default: int = 0) -> int:
    text = annotations_of(pod).get(annotation, "")
    return int(text) if text.isdecimal() and len(text) < 20 else default


def index_of(pod: Obj) -> int:
    """Negative if the pod has none."""
    return noted(pod, _INDEX, -1)


def parse(text: str, completions: int) -> set[int]:
    """Read a list such as `1,3-5`, without the indexes that the Job does not have."""
    bounds = (part.split("-") for part in text.split(",") if part)
    return {index for each in bounds for index in range(int(each[0]), min(int(each[-1]) + 1, completions))}


def compressed(indexes: Iterable[int]) -> str:
    """The inverse of `parse`. A run of two is written `1,2`."""
    runs = (
        [index for _, index in run] for _, run in groupby(enumerate(sorted(indexes)), lambda pair: pair[1] - pair[0])
    )
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 2 else ",".join(map(str, run)) for run in runs)


def with_index(pod: Obj, job: Obj, index: int) -> Obj:
    """A new pod that can tell its index from its name, its host name, its metadata and its environment."""
    source = {"fieldRef": {"apiVersion": "v1", "fieldPath": f"metadata.labels['{_INDEX}']"}}

    def informed(container: Obj) -> Obj:
        env = container.get("env", [])
        is_set = any(each["name"] == _VARIABLE for each in env)
        return container if is_set else container | {"env": [*env, {"name": _VARIABLE, "valueFrom": source}]}

    groups = {
        group: list(map(informed, pod["spec"][group]))
        for group in ("initContainers", "containers")
        if group in pod["spec"]
    }
    suffix = f"-{index}-"
    pod = with_fields(pod, "spec", hostname=f"{name_of(job)}-{index}", **groups)
    pod = with_fields(pod, "metadata", generateName=name_of(job)[: 58 - len(suffix)] + suffix)
    return with_annotations(with_labels(pod, {_INDEX: str(index)}), {_INDEX: str(index)})
