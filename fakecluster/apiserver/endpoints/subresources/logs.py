"""The `log` subresource. No container runs, so the text is what the pod's annotations say."""

from fakecluster import errors
from fakecluster.apiserver.kinds.strategy import not_modelled
from fakecluster.apiserver.registry.generic import Registry
from fakecluster.apiserver.request import Response, RoutedRequest
from fakecluster.validation.field import Field
from schedcore.model import pods
from schedcore.model.objects import Obj, annotations_of, dig, name_of
from schedcore.model.pods import containers_in

LOG_ANNOTATION = "fakecluster.dev/log"


async def read(registry: Registry, request: RoutedRequest) -> Response:
    raw, pod = request.raw, registry.get(request).load()
    limits = Field({name: raw.number(name) for name in ("tailLines", "limitBytes")})
    limits["tailLines"].at_least(0)
    limits["limitBytes"].at_least(1, "must be greater than 0")
    if limits.causes:
        raise errors.invalid_kind("PodLogOptions", name_of(pod), limits.causes)
    container = _container(pod, request.query.get("container", ""))
    if not pods.node_of(pod):
        return Response(204, b"", request.warnings)
    status = _started(pod, container, raw.flag("previous"))
    annotations = annotations_of(pod)
    text = annotations.get(f"{LOG_ANNOTATION}.{container}", annotations.get(LOG_ANNOTATION, ""))
    lines = text.encode().splitlines(keepends=True)
    if raw.flag("timestamps"):
        start = dig(status, "state", "running", "startedAt") or pod["metadata"]["creationTimestamp"]
        lines = [f"{start} ".encode() + line for line in lines]
    if (tail := limits["tailLines"].value) is not None:
        lines = lines[max(len(lines) - tail, 0) :]
    if raw.flag("follow") or request.query.keys() & {"sinceSeconds", "sinceTime"}:
        request.warnings.append(not_modelled("a log that grows", "this is all of the present text"))
    return Response(200, b"".join(lines)[: limits["limitBytes"].value], request.warnings, "text/plain")


def _container(pod: Obj, asked: str) -> str:
    spec = pod["spec"]
    if not asked and len(spec["containers"]) == 1:
        return str(spec["containers"][0]["name"])
    names = [each["name"] for each in containers_in(spec)]
    if not asked:
        choices = " ".join(names)
        raise errors.bad_request(
            f"a container name must be specified for pod {name_of(pod)}, choose one of: [{choices}]"
        )
    if asked not in names:
        raise errors.bad_request(f"container {asked} is not valid for pod {name_of(pod)}")
    return asked


def _started(pod: Obj, container: str, wants_previous: bool) -> Obj:
    """The status of a container that has a log. The refusals are the kubelet's."""
    statuses = (each for name, group in pod["status"].items() if name.endswith("ontainerStatuses") for each in group)
    status: Obj = next((each for each in statuses if each["name"] == container), {})
    subject = f'container "{container}" in pod "{name_of(pod)}"'
    if not status:
        raise errors.bad_request(f"{subject} is not available")
    has_run_before = dig(status, "lastState", "terminated")
    if wants_previous and not has_run_before:
        raise errors.bad_request(f"previous terminated {subject} not found")
    if "waiting" in status["state"] and not has_run_before:
        raise errors.bad_request(f"{subject} is waiting to start: {status['state']['waiting'].get('reason', '')}")
    return status
