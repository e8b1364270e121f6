"""Pods that lack something, and what a kubelet shows of them. They are tried on the fake and on kind."""

from tests.support.objects import container, manifest, pod

IMAGE = "registry.k8s.io/pause:3.10.1"
MOUNT = [{"name": "data", "mountPath": "/data"}]
PRESENT = [
    manifest("v1", "Secret", "held", stringData={"here": "1"}),
    manifest("v1", "ConfigMap", "held", data={"here": "1"}, binaryData={"binary": "MQ=="}),
    manifest(
        "v1",
        "PersistentVolumeClaim",
        "unbound",
        spec={"accessModes": ["ReadWriteOnce"], "storageClassName": "", "resources": {"requests": {"storage": "1Gi"}}},
    ),
]
LATE = [manifest("v1", "Secret", "late", stringData={"key": "1"}), manifest("v1", "ConfigMap", "late")]


def app(name="app", **fields):
    return container(name, **{"image": IMAGE, **fields})


def mounting(**source):
    return {"containers": [app(volumeMounts=MOUNT)], "volumes": [{"name": "data", **source}]}


def reading(**source):
    return app(env=[{"name": "VALUE", "valueFrom": source}])


def items(key):
    return [{"key": key, "path": "file"}]


SPECS = {
    "plain": {"containers": [app()]},
    "env-secret": {"containers": [reading(secretKeyRef={"name": "late", "key": "key"})]},
    "env-secret-key": {"containers": [reading(secretKeyRef={"name": "held", "key": "absent"})]},
    "env-config-key": {"containers": [reading(configMapKeyRef={"name": "held", "key": "binary"})]},
    "env-from": {"containers": [app(envFrom=[{"configMapRef": {"name": "late"}}])]},
    "env-optional": {"containers": [reading(secretKeyRef={"name": "held", "key": "absent", "optional": True})]},
    "env-of-one": {"containers": [app("first", envFrom=[{"secretRef": {"name": "absent"}}]), app()]},
    "env-of-init": {
        "initContainers": [app("setup", envFrom=[{"secretRef": {"name": "absent"}}])],
        "containers": [app()],
    },
    "root": {"securityContext": {"runAsNonRoot": True}, "containers": [app(securityContext={"runAsUser": 0})]},
    "pull-secret": {"imagePullSecrets": [{"name": "absent"}, {"name": "held"}], "containers": [app()]},
    "volume-secret": mounting(secret={"secretName": "late"}),
    "volume-config": mounting(configMap={"name": "absent"}) | {"initContainers": [app("setup")]},
    "volume-secret-key": mounting(secret={"secretName": "held", "items": items("absent")}),
    "volume-config-key": mounting(configMap={"name": "held", "items": items("absent")}),
    "volume-binary-key": mounting(configMap={"name": "held", "items": items("binary")}),
    "volume-optional": mounting(secret={"secretName": "absent", "optional": True}),
    "volume-unused": mounting(secret={"secretName": "absent"}) | {"containers": [app()]},
    "volume-projected": mounting(
        projected={"sources": [{"secret": {"name": "absent"}}, {"configMap": {"name": "held", "items": items("no")}}]}
    ),
    "claim-absent": mounting(persistentVolumeClaim={"claimName": "absent"}),
    "claim-unbound": mounting(persistentVolumeClaim={"claimName": "unbound"}),
}
CURED = ("env-secret", "env-from", "volume-secret")
"""The pods that start once `LATE` exists."""


def pods_on(node):
    return [pod(name, nodeName=node, terminationGracePeriodSeconds=1, **spec) for name, spec in SPECS.items()]


def shown(obj, events):
    """What the kubelet reports of a pod, without the times, counts and addresses that differ between runs."""
    status, uid = obj["status"], obj["metadata"]["uid"]

    def plain(text):
        return text.replace(uid, "UID")

    def state(found):
        (name, details), *_ = found.items()
        return ": ".join(filter(None, map(details.get, ("reason", "message")))) if name == "waiting" else name

    statuses = status.get("initContainerStatuses", []) + status.get("containerStatuses", [])
    return {
        "phase": status["phase"],
        "addresses": [name for name in ("hostIP", "podIP") if name in status],
        "conditions": {each["type"]: each["status"] for each in status.get("conditions", ())},
        "containers": {each["name"]: plain(state(each["state"])) for each in statuses},
        "events": {
            (each["type"], each["reason"], each["involvedObject"].get("fieldPath", ""), plain(each["message"]))
            for each in events
            if each["involvedObject"].get("uid") == uid
            and each["source"] == {"component": "kubelet", "host": obj["spec"]["nodeName"]}
        },
    }
