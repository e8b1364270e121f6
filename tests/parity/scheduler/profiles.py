"""Generated scheduler profiles: the default one, and others with switches, weights and arguments."""

from tests.parity.scheduler import pods

SCORES = (
    "TaintToleration",
    "NodeAffinity",
    "NodeResourcesFit",
    "PodTopologySpread",
    "InterPodAffinity",
    "NodeResourcesBalancedAllocation",
    "ImageLocality",
)
_OPTIONAL = (*SCORES, "NodeUnschedulable", "NodePorts", "VolumeRestrictions", "VolumeZone", "DynamicResources")
_RESOURCES = ("cpu", "memory", "ephemeral-storage", pods.GPU)
# A probe must leave no trace, so it gets no volumes.
_TRACELESS = {point: {"disabled": [{"name": "VolumeBinding"}]} for point in ("reserve", "preBind")}


def profiles(world):
    tuned = [
        {"schedulerName": f"tuned-{index}", "plugins": _switches(world.dice), "pluginConfig": _arguments(world)}
        for index in range(4)
    ]
    return [{"schedulerName": "default-scheduler", "plugins": _TRACELESS}, *tuned]


def _switches(dice):
    def weighted():
        return [{"name": name, "weight": dice.number(0, 9)} for name in dice.some(SCORES, 0, 3)]

    def named(names):
        return [{"name": name} for name in dice.some(names, 0, 2)]

    general = {"enabled": weighted(), "disabled": named(_OPTIONAL)}
    absent = {entry["name"] for entry in general["disabled"]}
    score = {
        "enabled": [entry for entry in weighted() if entry["name"] not in absent],
        "disabled": named([*SCORES, "*"]),
    }
    reordered = [name for name in ("NodeResourcesFit", "InterPodAffinity", "NodePorts") if name not in absent]
    filters = {"enabled": named(reordered), "disabled": named(["TaintToleration", "NodeVolumeLimits", "NodeName"])}
    return _TRACELESS | {"multiPoint": general, "score": score, "filter": filters}


def _arguments(world):
    dice = world.dice
    strategy = {
        "type": dice.one(["LeastAllocated", "MostAllocated", "RequestedToCapacityRatio"]),
        "resources": [{"name": name, "weight": dice.number(1, 5)} for name in dice.some(_RESOURCES, 0, 4)],
    }
    if strategy["type"] == "RequestedToCapacityRatio":
        shape = [{"utilization": at, "score": dice.number(0, 10)} for at in sorted(dice.some(range(101), 2, 4))]
        strategy["requestedToCapacityRatio"] = {"shape": shape}
    ignored = dice.maybe(25, ignoredResources=[pods.GPU]) | dice.maybe(15, ignoredResourceGroups=["example.com"])
    added = dice.maybe(25, **{pods.REQUIRED: {"nodeSelectorTerms": [pods.node_term(world), pods.node_term(world)]}})
    added |= dice.maybe(50, **{pods.PREFERRED: [{"weight": dice.number(1, 100), "preference": pods.node_term(world)}]})
    constraints = [
        {"topologyKey": key, "maxSkew": dice.number(1, 3), "whenUnsatisfiable": action}
        for key in dice.some([pods.ZONE, pods.HOSTNAME], 0, 2)
        for action in dice.some(["DoNotSchedule", "ScheduleAnyway"])
    ]
    arguments = {
        "NodeResourcesFit": {"scoringStrategy": strategy, **ignored},
        "NodeResourcesBalancedAllocation": {"resources": [{"name": name} for name in dice.some(_RESOURCES, 2, 4)]},
        "InterPodAffinity": {
            "hardPodAffinityWeight": dice.one([0, 1, 50]),
            "ignorePreferredTermsOfExistingPods": dice.chance(30),
        },
        "NodeAffinity": {"addedAffinity": added},
        "PodTopologySpread": dice.maybe(50, defaultingType="List", defaultConstraints=constraints),
    }
    return [{"name": name, "args": args} for name, args in arguments.items()]
