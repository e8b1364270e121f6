"""Random clusters, written as a person would write them: with no defaults, no UIDs and no status."""

from tests.support.objects import claim, container, deployment, manifest, node, pod, storage_class, volume
from tests.support.scheduling import priority_class

HOSTNAME, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
APPS = ("web", "db", "cache", "api")
ZONES = ("east", "west")


def selecting(*apps):
    return {"matchExpressions": [{"key": "app", "operator": "In", "values": list(apps)}]}


def placement(dice, app, namespaces=()):
    """The fields of a pod spec that say where it may go."""

    def term(other):
        scope = {"matchLabels": {"kubernetes.io/metadata.name": dice.one(namespaces)}} if namespaces else None
        return {
            "labelSelector": selecting(other),
            "topologyKey": dice.one([HOSTNAME, ZONE]),
            **dice.maybe(40 if namespaces else 0, namespaceSelector=scope),
            **dice.maybe(30, matchLabelKeys=["track"]),
        }

    spread = {
        "maxSkew": dice.one([1, 1, 2]),
        "topologyKey": dice.one([HOSTNAME, ZONE]),
        "whenUnsatisfiable": "DoNotSchedule",
        "labelSelector": selecting(app),
        **dice.maybe(40, nodeTaintsPolicy="Honor"),
        **dice.maybe(20, nodeAffinityPolicy="Ignore"),
        **dice.maybe(30, matchLabelKeys=["track"]),
    }
    affinity = dice.maybe(20, podAntiAffinity={REQUIRED: [term(dice.one([app, *APPS]))]})
    affinity |= dice.maybe(12, podAffinity={REQUIRED: [term(dice.one([app, *APPS]))]})
    return {
        **dice.maybe(35, topologySpreadConstraints=[spread]),
        **({"affinity": affinity} if affinity else {}),
        **dice.maybe(12, nodeSelector={ZONE: dice.one(ZONES)}),
        **dice.maybe(12, tolerations=[{"key": "node.kubernetes.io/unschedulable", "operator": "Exists"}]),
    }


def claim_template(**spec):
    return {"metadata": {"name": "data"}, "spec": claim(storage_class=None)["spec"] | spec}


def ephemeral(**spec):
    return {"name": "scratch", "ephemeral": {"volumeClaimTemplate": {"spec": claim_template(**spec)["spec"]}}}


def budget(name, selector, **spec):
    return manifest("policy/v1", "PodDisruptionBudget", name, spec=spec | {"selector": selector})


def workload(name, replicas, kind="Deployment", cpu="1", annotations=None, **pod_spec):
    obj = deployment(name, replicas, {"cpu": cpu}) | {"kind": kind}
    obj["spec"]["template"]["spec"] |= pod_spec
    obj["spec"]["template"]["metadata"]["annotations"] = annotations or {}
    return obj


def with_workloads(dice):
    """The nodes and classes, the workloads, and their budgets."""
    names = [f"node-{i}" for i in dice.times(2, 4)]
    ground = [node(name, cpu=dice.number(3, 7), labels={ZONE: dice.one(ZONES)}) for name in names]
    ground += [
        priority_class("urgent", 100),
        storage_class("local"),
        storage_class("disks", provisioner="kubernetes.io/no-provisioner"),
    ]
    ground += [volume(f"disk-{i}", storage_class="disks", on=dice.one(ZONES), key=ZONE) for i in range(6)]
    apps = APPS[: dice.number(2, 4)]
    workloads = []
    for app in apps:
        kind, stored = dice.one(["Deployment", "Deployment", "StatefulSet"]), dice.one(["local", "disks"])
        spec = placement(dice, app) | dice.maybe(15, priorityClassName="urgent")
        spec |= dice.maybe(15, volumes=[ephemeral(storageClassName=stored)])
        annotations = dice.maybe(12, **{"fakecluster.dev/ready-after": "never"})
        obj = workload(app, dice.number(2, 5), kind, dice.one(["500m", "1", "1500m"]), annotations, **spec)
        if kind == "StatefulSet":
            obj["spec"] |= dice.maybe(60, volumeClaimTemplates=[claim_template(storageClassName=stored)])
            obj["spec"] |= dice.maybe(50, podManagementPolicy="Parallel")
        workloads.append(obj)
    budgets = [
        budget(
            f"budget-{i}",
            dice.one([{}, None, selecting(*dice.some(apps)), *[selecting(app)] * 12]),
            **dice.one(
                [{"minAvailable": dice.one([0, 1, 2, "50%"])}, {"maxUnavailable": dice.one([0, 1, 1, 1, 1, "30%"])}]
            ),
            **dice.maybe(25, unhealthyPodEvictionPolicy="AlwaysAllow"),
        )
        for i, app in enumerate(dice.some(apps, 1, 3))
    ]
    return ground, workloads, budgets


def _node(dice, name):
    capacity = {"cpu": dice.number(1, 4), "memory": "4Gi", "pods": 9}
    labels = dice.maybe(80, **{ZONE: dice.one(ZONES)}) | dice.maybe(50, sandbox="yes")
    spec = dice.maybe(15, unschedulable=True) | dice.maybe(20, taints=[{"key": "sandbox", "effect": "NoSchedule"}])
    status = {dice.one(["capacity", "allocatable"]): capacity}
    status |= dice.maybe(10, conditions=[{"type": "DiskPressure", "status": "True"}])
    return manifest("v1", "Node", name, {"labels": labels}, spec=spec, status=status)


def _pod(dice, name, namespaces, claims):
    app, home, size = dice.one(APPS), dice.one(namespaces), {"cpu": dice.one(["500m", 1, 1.5])}
    containers = [
        container(
            f"c{i}",
            **dice.maybe(60, resources={dice.one(["limits", "limits", "requests"]): size}),
            **dice.maybe(40, ports=[{"containerPort": 80 + i, **dice.maybe(20, protocol="UDP")}]),
        )
        for i in dice.times(1, 2)
    ]
    spec = placement(dice, app, namespaces) | dice.maybe(40, hostNetwork=True)
    spec |= dice.maybe(25 * (home == "shop"), resources={"limits": {"cpu": 4}}) | dice.maybe(
        20, runtimeClassName="sandbox"
    )
    spec |= dice.maybe(15, initContainers=[container("init", resources={"limits": {"cpu": 2}})])
    spec |= dice.maybe(15, volumes=[ephemeral()])
    mounted = dice.some(claims, 1, 1) if home == "default" and dice.chance(40) else ()
    obj = pod(name, claims=mounted, containers=containers, **spec)
    obj["metadata"] = {"name": name, "labels": {"app": app, "track": dice.one("ab")}}
    obj["metadata"] |= {"namespace": home} if home != "default" else {}
    return obj


def with_bare_pods(dice):
    """Nothing in it is scheduled, so a cluster that has loaded it holds the same pods on the same nodes."""
    nodes, namespaces = [_node(dice, f"node-{i}") for i in dice.times(2, 4)], ["default", "shop"]
    default_mark = {"annotations": {"storageclass.kubernetes.io/is-default-class": "true"}}
    disks = storage_class("disks", dice.one(["WaitForFirstConsumer", "Immediate"]), "kubernetes.io/no-provisioner")
    disks["metadata"] |= default_mark if dice.chance(80) else {}
    sandbox = {"nodeSelector": {"sandbox": "yes"}, "tolerations": [{"key": "sandbox", "operator": "Exists"}]}
    limits = [{"type": "Container", dice.one(["default", "max"]): {"cpu": 2}}]
    objects = [
        manifest("v1", "Namespace", "shop"),
        manifest(
            "node.k8s.io/v1",
            "RuntimeClass",
            "sandbox",
            handler="runsc",
            overhead={"podFixed": {"cpu": "600m"}},
            scheduling=sandbox,
        ),
        *([manifest("v1", "LimitRange", "sizes", spec={"limits": limits})] if dice.chance(40) else []),
        disks,
        *nodes,
        volume("named", "9Gi", "", on=dice.one(nodes)["metadata"]["name"], **dice.maybe(50, volumeMode="Filesystem")),
        claim("named", storage_class="", volumeName="named"),
        claim("plain", "5Gi", storage_class=None, **dice.maybe(50, volumeMode="Filesystem")),
        volume("large", "5Gi", "disks", on=dice.one(ZONES), key=ZONE),
        *(volume(f"small-{i}", "1Gi", "disks") for i in range(8)),
    ]
    for i in dice.times(3, 7):
        objects.append(each := _pod(dice, f"pod-{i}", namespaces, ["named", "plain"]))
        each["spec"] |= dice.maybe(60, nodeName=dice.one(nodes)["metadata"]["name"])
    return objects
