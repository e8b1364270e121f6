"""The objects that fakecluster and the reference are both given."""

from fakecluster import builders
from schedcore.model.nodes import HOSTNAME, ZONE
from schedcore.model.objects import Obj

_REPLICAS = 50
_SIZES = (("100m", "128Mi"), ("250m", "512Mi"), ("500m", "256Mi"), ("1", "2Gi"), ("50m", "64Mi"))
SHAPES = ("plain", "selector", "plain", "spread", "plain", "anti-affinity", "plain", "plain")


def node(number: int) -> Obj:
    labels = {ZONE: f"zone-{number % 3}", "disk": "ssd" if number % 2 else "hdd"}
    cpus = (8, 16, 32)[number // 3 % 3]
    return builders.node(f"node-{number}", cpu=str(cpus), memory=f"{4 * cpus}Gi", labels=labels)


def pod(number: int, shape: str = "") -> Obj:
    """Every fifty pods are one application. Its requests vary, and so do its constraints unless `shape` is given."""
    application = number // _REPLICAS
    labels, (cpu, memory) = {"app": f"app-{application}"}, _SIZES[application % len(_SIZES)]
    own = {"labelSelector": {"matchLabels": labels}}
    apart = {"requiredDuringSchedulingIgnoredDuringExecution": [own | {"topologyKey": HOSTNAME}]}
    specs: dict[str, Obj] = {
        "plain": {},
        "selector": {"nodeSelector": {"disk": "ssd"}},
        "spread": {
            "topologySpreadConstraints": [
                own | {"topologyKey": ZONE, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
            ]
        },
        "anti-affinity": {"affinity": {"podAntiAffinity": apart}},
        "unplaceable": {},
    }
    shape = shape or SHAPES[application % len(SHAPES)]
    requests = {"cpu": "64" if shape == "unplaceable" else cpu, "memory": memory}
    return builders.pod(f"pod-{number}", requests, metadata={"labels": labels}, **specs[shape])


def reported_node(number: int) -> Obj:
    """With the status that a kubelet gives it: about 5 kB, as a scheduler would send it."""
    built, since = node(number), "2026-01-01T00:00:00Z"
    conditions = [
        {"type": kind, "status": "False", "reason": f"KubeletHasNo{kind}", "message": f"kubelet has no {kind}"}
        | {"lastHeartbeatTime": since, "lastTransitionTime": since}
        for kind in ("MemoryPressure", "DiskPressure", "PIDPressure", "Ready")
    ]
    images = [
        {"names": [f"example.com/image-{each}@sha256:{each:064x}", f"example.com/image-{each}:v1"], "sizeBytes": 10**8}
        for each in range(25)
    ]
    return {"metadata": built["metadata"], "status": built["status"] | {"conditions": conditions, "images": images}}
