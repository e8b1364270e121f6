"""A Deployment's ReplicaSets as its revisions: what they inherit, and the annotations that `kubectl rollout` reads."""

from fakecluster.controllers.deployment import sizes
from fakecluster.controllers.workload import template_hash
from fakecluster.runtime.edits import owned_by, with_annotations, with_fields, with_labels
from schedcore.model.objects import Obj, annotations_of, is_deleting, key_of, labels_of
from schedcore.model.pods import TEMPLATE_HASH

REVISION = "deployment.kubernetes.io/revision"
_HISTORY = "deployment.kubernetes.io/revision-history"
_LONGEST_HISTORY = 2000
_NOT_INHERITED = (
    "kubectl.kubernetes.io/last-applied-configuration",
    "deprecated.deployment.rollback.to",
    REVISION,
    _HISTORY,
    sizes.DESIRED_REPLICAS,
    sizes.MAX_REPLICAS,
)


def number(replica_set: Obj) -> int:
    return sizes.int_annotation(replica_set, REVISION) or 0


def new_replica_set(deployment: Obj, size: int) -> Obj:
    namespace, name = key_of(deployment)
    digest, selector = template_hash(deployment), deployment["spec"]["selector"]
    template = with_labels(deployment["spec"]["template"], {TEMPLATE_HASH: digest})
    metadata = {
        "name": f"{name[:242]}-{digest}",
        "namespace": namespace,
        "labels": labels_of(template),
        "ownerReferences": owned_by(deployment),
    }
    selector = selector | {"matchLabels": selector.get("matchLabels", {}) | {TEMPLATE_HASH: digest}}
    return resized({"metadata": metadata, "spec": {"selector": selector, "template": template}}, deployment, size)


def resized(replica_set: Obj, deployment: Obj, size: int) -> Obj:
    """The annotations record the Deployment's replicas, so that later scaling can be told from a rollout."""
    return with_annotations(
        with_fields(replica_set, "spec", replicas=size),
        {sizes.DESIRED_REPLICAS: str(sizes.size(deployment)), sizes.MAX_REPLICAS: str(sizes.max_pods(deployment))},
    )


def as_latest(replica_set: Obj, deployment: Obj, old: list[Obj]) -> Obj:
    """The ReplicaSet as the newest revision. After a rollback it remembers the numbers that it had before."""
    annotations: dict[str, str | None] = {
        name: value for name, value in annotations_of(deployment).items() if name not in _NOT_INHERITED
    }
    latest = max(map(number, old), default=0) + 1
    if number(replica_set) < latest:
        annotations[REVISION] = str(latest)
        if number(replica_set):
            history = f"{annotations_of(replica_set).get(_HISTORY, '')},{number(replica_set)}"
            annotations[_HISTORY] = (
                history[-_LONGEST_HISTORY:].partition(",")[2]
                if len(history) > _LONGEST_HISTORY
                else history.lstrip(",")
            )
    inherited = with_fields(replica_set, "spec", minReadySeconds=deployment["spec"].get("minReadySeconds"))
    return with_annotations(inherited, annotations)


def beyond_limit(deployment: Obj, old: list[Obj]) -> list[Obj]:
    """The empty ReplicaSets that are beyond `revisionHistoryLimit`."""
    history = sorted((each for each in old if not is_deleting(each)), key=number)
    excess = history[: max(len(history) - deployment["spec"]["revisionHistoryLimit"], 0)]
    return [each for each in excess if not sizes.size(each) and is_empty(each)]


def is_empty(replica_set: Obj) -> bool:
    is_current = sizes.count(replica_set, "observedGeneration") >= replica_set["metadata"]["generation"]
    return is_current and not sizes.count(replica_set, "replicas")
