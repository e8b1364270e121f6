"""Builders and probes for the tests of controllers."""

from tests.support.objects import container, manifest, pod
from tests.support.rest import STRATEGIC, eventually

REPLICA_SET = manifest("apps/v1", "ReplicaSet", "")
REVISION = manifest("apps/v1", "ControllerRevision", "")
HOLD = {"finalizers": ["example.com/hold"]}


def told(**settings):
    """Annotations for the kubelet: `exit_code__app=1` is `fakecluster.dev/exit-code.app: "1"`."""
    return {
        f"fakecluster.dev/{name.replace('__', '.').replace('_', '-')}": str(value) for name, value in settings.items()
    }


def template(app, annotations=None, **spec):
    metadata = {"labels": {"app": app}, **({"annotations": annotations} if annotations else {})}
    return {"metadata": metadata, "spec": {"containers": [container()], **spec}}


def workload(kind, name="web", annotations=None, pod_spec=None, **spec):
    spec |= {"selector": {"matchLabels": {"app": name}}, "template": template(name, annotations, **pod_spec or {})}
    return manifest("apps/v1", kind, name, {"namespace": "default"}, spec=spec)


def job(annotations=None, restart="Never", **spec):
    spec["template"] = template("task", annotations, restartPolicy=restart)
    return manifest("batch/v1", "Job", "task", {"namespace": "default"}, spec=spec)


def name(obj):
    return obj["metadata"]["name"]


def pods(kube, **query):
    return {name(each): each for each in kube.list(pod(), **query)}


def images(kube):
    return {key: each["spec"]["containers"][0]["image"] for key, each in pods(kube).items()}


def conditions(obj):
    """The status and reason of each."""
    return {each["type"]: (each["status"], each.get("reason")) for each in obj["status"].get("conditions", ())}


def condition(obj, kind):
    return {each["type"]: each for each in obj["status"].get("conditions", ())}[kind]


def reaches(kube, obj, **status):
    """Wait for these status fields, about the latest generation if they say so. An absent count is zero."""

    def check():
        found = kube.get(obj)
        if found["apiVersion"].startswith(("apps", "policy")):
            assert found["status"]["observedGeneration"] == found["metadata"]["generation"]
        assert {field: found["status"].get(field, 0) for field in status} == status
        return found

    return eventually(check)


def shows(kube, obj, kind, status, reason=None):
    """Wait for a condition, and return it."""

    def check():
        found = kube.get(obj)
        assert conditions(found)[kind] == (status, reason)
        return condition(found, kind)

    return eventually(check)


def events(kube, obj, reason):
    """The messages, once there is one."""
    selector = f"involvedObject.kind={obj['kind']},involvedObject.name={name(obj)},reason={reason}"
    return [
        each["message"] for each in eventually(lambda: kube.list(manifest("v1", "Event", ""), fieldSelector=selector))
    ]


def release(kube, obj, image, annotations=None):
    change = {"spec": {"containers": [{"name": "app", "image": image}]}, "metadata": {"annotations": annotations}}
    kube.patch(obj, {"spec": {"template": change}}, form=STRATEGIC)


def tell(kube, obj, **settings):
    kube.patch(obj, {"metadata": {"annotations": told(**settings)}})


def let_go(kube, obj):
    kube.patch(obj, {"metadata": {"finalizers": None}})


def gone(kube, *objects):
    return eventually(lambda: not any(map(kube.exists, objects)))


def owned_by(*owners, **fields):
    """Metadata that names stored objects as owners."""
    references = [
        {
            "apiVersion": each["apiVersion"],
            "kind": each["kind"],
            "name": name(each),
            "uid": each["metadata"]["uid"],
            **fields,
        }
        for each in owners
    ]
    return {"ownerReferences": references}


def owners(obj):
    return [(each["kind"], each["name"]) for each in obj["metadata"].get("ownerReferences", ())]
