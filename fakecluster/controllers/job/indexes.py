"""The completion indexes of an Indexed Job."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from operator import attrgetter

from fakecluster.runtime.edits import with_annotations, with_fields, with_labels
from schedcore.model.objects import Obj, annotations_of, name_of

_INDEX = "batch.kubernetes.io/job-completion-index"
FAILURES = "batch.kubernetes.io/job-index-failure-count"
IGNORED_FAILURES = "batch.kubernetes.io/job-index-ignored-failure-count"
_VARIABLE = "JOB_COMPLETION_INDEX"
_START = attrgetter("start")


def is_indexed(job: Obj) -> bool:
    return bool(job["spec"].get("completionMode") == "Indexed")


def int_annotation(pod: Obj, annotation: str, default: int = 0) -> int:
    text = annotations_of(pod).get(annotation, "")
    return int(text) if text.isdecimal() and len(text) < 20 else default


def index_of(pod: Obj) -> int:
    """The pod's completion index, or -1 if it has none."""
    return int_annotation(pod, _INDEX, -1)


class Intervals:
    """A set of indexes, kept as runs because one may hold billions. As `orderedIntervals` of `pkg/controller/job`."""

    def __init__(self, runs: Iterable[range] = ()) -> None:
        self._runs: list[range] = []
        for run in sorted(filter(None, runs), key=_START):
            if self._runs and run.start <= self._runs[-1].stop:
                self._runs[-1] = range(self._runs[-1].start, max(run.stop, self._runs[-1].stop))
            else:
                self._runs.append(run)

    @classmethod
    def parse(cls, text: str, completions: int) -> "Intervals":
        """Read a list such as `1,3-5`, without the indexes that the Job does not have."""
        bounds = (part.split("-") for part in text.split(",") if part)
        return cls(range(int(each[0]), min(int(each[-1]) + 1, completions)) for each in bounds)

    def __str__(self) -> str:
        """The inverse of `parse`. A run of two is written `1,2`."""
        return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 2 else ",".join(map(str, run)) for run in self._runs)

    def __len__(self) -> int:
        return sum(map(len, self._runs))

    def __contains__(self, index: int) -> bool:
        place = bisect_right(self._runs, index, key=_START)
        return place > 0 and index in self._runs[place - 1]

    def with_added(self, indexes: Iterable[int]) -> "Intervals":
        return Intervals([*self._runs, *(range(index, index + 1) for index in indexes)])

    def union(self, other: "Intervals") -> "Intervals":
        return Intervals(self._runs + other._runs)

    def gaps(self, stop: int) -> Iterator[int]:
        """The indexes below `stop` that it lacks."""
        start = 0
        for run in (*self._runs, range(stop, stop)):
            yield from range(start, min(run.start, stop))
            start = run.stop

    def count_shared(self, other: "Intervals") -> int:
        return len(self) + len(other) - len(self.union(other))


def with_index(pod: Obj, job: Obj, index: int) -> Obj:
    """A new pod that can tell its index from its name, its host name, its metadata and its environment."""
    source = {"fieldRef": {"apiVersion": "v1", "fieldPath": f"metadata.labels['{_INDEX}']"}}

    def with_variable(container: Obj) -> Obj:
        env = container.get("env", [])
        is_set = any(each["name"] == _VARIABLE for each in env)
        return container if is_set else container | {"env": [*env, {"name": _VARIABLE, "valueFrom": source}]}

    groups = {
        group: list(map(with_variable, pod["spec"][group]))
        for group in ("initContainers", "containers")
        if group in pod["spec"]
    }
    suffix = f"-{index}-"
    pod = with_fields(pod, "spec", hostname=f"{name_of(job)}-{index}", **groups)
    pod = with_fields(pod, "metadata", generateName=name_of(job)[: 58 - len(suffix)] + suffix)
    return with_annotations(with_labels(pod, {_INDEX: str(index)}), {_INDEX: str(index)})
