"""Generated pods: the residents of a world, and the probes that are sent to its scheduler."""

from tests.support.objects import manifest

HOSTNAME, ZONE, RACK = "kubernetes.io/hostname", "topology.kubernetes.io/zone", "example.com/rack"
GPU, HUGE_PAGES = "example.com/gpu", "hugepages-2Mi"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
PRIORITIES = {"low": -5, "middle": 100, "high": 1000, "polite": 2000}
OVERHEAD = {"cpu": "250m", "memory": "120Mi"}
TIERS = ("front", "back")


def resident(world, index):
    dice = world.dice
    pod = _pod(world, f"resident-{index}", world.resident_claims, size=1, ports=25, disks=25)
    pod["spec"] |= {"nodeName": dice.one(world.names), "affinity": _pod_affinity(world, near=8, away=5, preferred=12)}
    pod["spec"] |= dice.maybe(60, priorityClassName=dice.one(["low", "low", "middle", "high"]))
    # Distinct start times settle the order of victims, which is otherwise left to chance.
    started = f"2025-01-01T{index // 60:02}:{index % 60:02}:00Z"
    pod["status"] = {"phase": "Succeeded" if dice.chance(4) else "Running", "startTime": started}
    if dice.chance(5):
        pod["metadata"]["deletionGracePeriodSeconds"] = 3600
    return pod


def probe(world, index):
    dice = world.dice
    pod = _pod(world, f"probe-{index}", world.claims, size=dice.one([1, 1, 2, 5]), ports=18, disks=14)
    spec = pod["spec"]
    spec["affinity"] = _pod_affinity(world, near=10, away=14, preferred=25) | {"nodeAffinity": _node_affinity(world)}
    spec["tolerations"] = [_toleration(world) for _ in dice.times(0, 3)]
    spec |= dice.maybe(10, nodeSelector={"disk": dice.one(["ssd", "hdd"])})
    spec |= dice.maybe(40, topologySpreadConstraints=_spread(world))
    spec |= dice.maybe(55, priorityClassName=dice.one(PRIORITIES))
    spec |= dice.maybe(40, schedulerName=dice.one(world.profiles)["schedulerName"])
    return pod


def _pod(world, name, claims, size, ports, disks):
    dice = world.dice
    namespace, app = dice.one([*world.namespaces, *world.namespaces[:1] * 3]), dice.one(world.apps)
    labels = {"app": app, **dice.maybe(70, tier=dice.one(TIERS)), **dice.maybe(60, version=dice.one("12"))}
    metadata = {"namespace": namespace, "labels": labels}
    if (namespace, app) in world.owners and dice.chance(80):
        metadata["ownerReferences"] = [world.owners[namespace, app]]
    spec = {
        "automountServiceAccountToken": False,
        "containers": [_container(world, f"app-{index}", size) for index in dice.times(1, 2)],
        "initContainers": [
            _container(world, f"init-{index}", size) | dice.maybe(50, restartPolicy="Always")
            for index in (dice.times(1, 3) if dice.chance(25) else ())
        ],
        **dice.maybe(8, runtimeClassName="sandbox", overhead=OVERHEAD),
    }
    if dice.chance(ports):
        dice.one(spec["containers"] + spec["initContainers"])["ports"] = [_port(dice)]
    if dice.chance(8) and HUGE_PAGES not in str(spec):
        whole = {"cpu": f"{2500 * size}m", "memory": f"{5 * size}Gi"}
        spec["resources"] = {"requests": {name: whole[name] for name in dice.some(whole)}}
    sources = [_disk(dice)] if dice.chance(disks) else []
    if dice.chance(35):
        sources += [{"persistentVolumeClaim": {"claimName": claim}} for claim in dice.some(claims[namespace], 1, 3)]
    spec["volumes"] = [{"name": f"volume-{index}", **source} for index, source in enumerate(sources)]
    return manifest("v1", "Pod", name, metadata, spec=spec)


def _container(world, name, size):
    dice = world.dice
    requests = dice.maybe(75, cpu=f"{dice.one([0, *range(50, 501, 25)]) * size}m")
    requests |= dice.maybe(75, memory=f"{dice.number(0, 1000) * size}{dice.one(['Mi', 'M'])}")
    requests |= dice.maybe(10, **{"ephemeral-storage": f"{dice.number(1, 6)}Gi"})
    limits = dice.maybe(6, **{GPU: str(dice.number(1, 2))})
    if "memory" in requests:
        limits |= dice.maybe(4, **{HUGE_PAGES: "256Mi"})
    image = dice.one(world.images) + dice.one(["", ":latest", ":v1"])
    return {"name": name, "image": image, "resources": {"requests": requests | limits, "limits": limits}}


def _port(dice):
    port = {"containerPort": 80, "hostPort": dice.one([80, 443]), "protocol": dice.one(["TCP", "TCP", "TCP", "UDP"])}
    return port | dice.maybe(40, hostIP=dice.one(["0.0.0.0", "192.0.2.1", "192.0.2.2", "::"]))


def _disk(dice):
    name = dice.one(["one", "one", "two"])
    kind, source = dice.one(
        [
            ("gcePersistentDisk", {"pdName": name}),
            ("awsElasticBlockStore", {"volumeID": f"vol-{name}"}),
            ("iscsi", {"targetPortal": "192.0.2.9", "iqn": f"iqn.2001-04.com.example:{name}", "lun": 0}),
            ("rbd", {"monitors": dice.some(["192.0.2.1:6789", "192.0.2.2:6789"]), "image": name}),
        ]
    )
    return {kind: source | {"readOnly": dice.chance(35)}}


def _toleration(world):
    dice = world.dice
    taint = dice.one(world.taints)
    forms = [taint, {"key": taint["key"], "operator": "Exists"}, {"key": taint["key"], "value": "b"}]
    rare = [{"operator": "Exists"}, {"key": "node.kubernetes.io/unschedulable", "operator": "Exists"}]
    return dice.one(forms * 3 + rare) | dice.maybe(50, effect=dice.one(["NoSchedule", "NoExecute", "PreferNoSchedule"]))


def node_term(world):
    dice = world.dice
    expressions = [
        {"key": ZONE, "operator": dice.one(["In", "NotIn"]), "values": dice.some(world.zones)},
        {"key": RACK, "operator": dice.one(["In", "NotIn"]), "values": dice.some(world.racks, 1, 3)},
        {"key": "disk", "operator": dice.one(["Exists", "DoesNotExist"])},
        {"key": "generation", "operator": dice.one(["Gt", "Lt"]), "values": [str(dice.number(2, 8))]},
    ]
    return {"matchExpressions": dice.some(expressions)}


def _by_name(world):
    dice = world.dice
    operators = [dice.one(["In", "In", "In", "NotIn"]) for _ in range(dice.one([1, 1, 1, 2]))]
    fields = [{"key": "metadata.name", "operator": each, "values": [dice.one(world.names)]} for each in operators]
    return {"matchFields": fields}


def _node_affinity(world):
    dice = world.dice
    terms = [(_by_name if by_name else node_term)(world) for by_name in [dice.chance(20)] * dice.number(1, 3)]
    wishes = [{"weight": dice.number(1, 100), "preference": node_term(world)} for _ in dice.times(1, 3)]
    return dice.maybe(22, **{REQUIRED: {"nodeSelectorTerms": terms}}) | dice.maybe(35, **{PREFERRED: wishes})


def _selection(world):
    """A `labelSelector`, which may be absent or empty, and perhaps `matchLabelKeys`."""
    dice = world.dice
    if dice.chance(6):
        return dice.one([{}, {"labelSelector": {}}])
    selectors = [
        {"matchLabels": {"app": dice.one(world.apps)}},
        {"matchLabels": {"tier": dice.one(TIERS)}},
        {"matchExpressions": [{"key": "app", "operator": dice.one(["In", "NotIn"]), "values": dice.some(world.apps)}]},
        {"matchLabels": {"app": dice.one(world.apps)}, "matchExpressions": [{"key": "tier", "operator": "Exists"}]},
    ]
    return {"labelSelector": dice.one(selectors)} | dice.maybe(20, matchLabelKeys=["version"])


def _pod_term(world, keys):
    dice = world.dice
    term = {"topologyKey": dice.one(keys), **_selection(world)}
    if "matchLabelKeys" in term and dice.chance(40):
        term["mismatchLabelKeys"] = term.pop("matchLabelKeys")
    term |= dice.maybe(20, namespaces=dice.some(world.namespaces))
    return term | dice.maybe(20, namespaceSelector=dice.one([{}, {"matchLabels": {"team": dice.one(world.teams)}}]))


def _pod_affinity(world, near, away, preferred):
    dice, affinity = world.dice, {}
    for section, percent, keys in (
        ("podAffinity", near, [ZONE, ZONE, RACK, HOSTNAME]),
        ("podAntiAffinity", away, [HOSTNAME, HOSTNAME, HOSTNAME, RACK]),
    ):
        terms = [_pod_term(world, keys) for _ in dice.times(1, 2)]
        wishes = [
            {"weight": dice.number(1, 100), "podAffinityTerm": _pod_term(world, [HOSTNAME, ZONE, RACK])}
            for _ in dice.times(1, 2)
        ]
        affinity[section] = dice.maybe(percent, **{REQUIRED: terms}) | dice.maybe(preferred, **{PREFERRED: wishes})
    return affinity


def _spread(world):
    dice, constraints = world.dice, []
    for key in dice.some([HOSTNAME, ZONE, RACK], 1, 3):
        action = dice.one(["DoNotSchedule", "ScheduleAnyway"])
        constraint = {"topologyKey": key, "maxSkew": dice.number(1, 3), "whenUnsatisfiable": action}
        for policy in ("nodeAffinityPolicy", "nodeTaintsPolicy"):
            constraint |= dice.maybe(40, **{policy: dice.one(["Honor", "Ignore"])})
        if action == "DoNotSchedule":
            constraint |= dice.maybe(25, minDomains=dice.number(2, 6))
        constraints.append(constraint | _selection(world))
    return constraints
