"""What the report of a failed test says of its clusters."""

from collections.abc import Iterable, Iterator, Mapping

from fakecluster.cluster.base import Cluster
from fakecluster.cluster.fake import FakeCluster
from fakecluster.cluster.fleet import FakeFleet
from schedcore.kube.api import ApiError
from schedcore.model.objects import Obj, condition_of, dig, key_of, revision_of
from schedcore.terminal import printable

_MOST = 15


def sections(fixtures: Mapping[str, object]) -> Iterator[tuple[str, str]]:
    for name, value in fixtures.items():
        parts = (
            {f"{name} {part}": each for part, each in {"hub": value.hub, **value.members}.items()}
            if isinstance(value, FakeFleet)
            else {}
        )
        for title, cluster in ({name: value} if isinstance(value, Cluster) else parts).items():
            try:
                yield title, "\n".join(map(printable, _describe(cluster)))
            except (RuntimeError, TimeoutError, ApiError) as error:
                yield title, f"It cannot be read: {error}"


def _describe(cluster: Cluster) -> Iterator[str]:
    pending = (pod for pod in cluster.list("pods") if dig(pod, "status", "phase") == "Pending")
    yield from _listed("Pending pods", [f"{key_of(pod)}: {_why_pending(pod)}" for pod in pending])
    yield from _listed("Recent events", list(map(_event, sorted(cluster.list("events"), key=revision_of))))
    if isinstance(cluster, FakeCluster):
        if denials := cluster.requests._denials.copy():
            yield from _listed("Denied requests", [_denial(*each) for each in denials.items()])
        yield from _listed("Last requests", [repr(request)[1:-1] for request in cluster.requests])
        yield f"Seed: {cluster.seed}"


def _listed(title: str, lines: list[str]) -> Iterable[str]:
    extent = "none" if not lines else f"the last {_MOST} of {len(lines)}" if len(lines) > _MOST else ""
    return f"{title}: {extent}".rstrip(), *(f"  {line}" for line in lines[-_MOST:])


def _denial(message: str, count: int) -> str:
    return " ".join(message.splitlines()) + (f" ({count} times)" if count > 1 else "")


def _why_pending(pod: Obj) -> str:
    statuses = (*pod["status"].get("initContainerStatuses", ()), *pod["status"].get("containerStatuses", ()))
    waiting = filter(None, (dig(each, "state", "waiting", "reason") for each in statuses))
    unexplained = "no kubelet has started it" if "nodeName" in pod["spec"] else "no scheduler has tried it"
    return dig(condition_of(pod, "PodScheduled"), "message") or ", ".join(waiting) or unexplained


def _event(event: Obj) -> str:
    about = "/".join(event["involvedObject"].get(field, "") for field in ("kind", "name"))
    return f"{event.get('type', '')} {event.get('reason', '')} {about}: {event.get('message', '')}"
