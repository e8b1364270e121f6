"""kube-scheduler's scores, worked by hand from their formulas. tests/parity/scheduler holds them to the real one."""

import pytest

from schedcore.priorities.registry import SCORES
from schedcore.priorities.resource_fit import along, most_allocated
from tests.support.objects import container, manifest, node, pod, state_of
from tests.support.rules import HOSTNAME, PREFERRED, ZONE, labelled, member, near, spread, tainted, term, zoned_nodes


def scores(plugin, subject, *objects, **options):
    """Those of the nodes `a` to `d`, which have 4 CPUs and 8Gi each."""
    state = state_of(*zoned_nodes(), *objects)
    return SCORES[plugin](subject, state, list(state.node_states.values()), **options)


@pytest.mark.parametrize(
    ("tolerations", "expected"),
    [([], [0, 67, 100, 100]), ([{"key": "x"}], [0, 100, 100, 100]), ([{"operator": "Exists"}], [100] * 4)],
)
def test_taints(tolerations, expected):
    nodes = tainted("a", *((key, "PreferNoSchedule") for key in "xyz")), tainted("b", ("x", "PreferNoSchedule"))
    assert scores("TaintToleration", pod(tolerations=tolerations), *nodes) == expected


def test_node_affinity():
    preferences = [
        {"weight": 2, "preference": labelled(ZONE, "east")},
        {"weight": 1, "preference": labelled(HOSTNAME, "a", "c")},
    ]
    assert scores("NodeAffinity", pod(affinity={"nodeAffinity": {PREFERRED: preferences}})) == [100, 66, 33, 0]
    assert scores("NodeAffinity", pod(), added=preferences[:1]) == [100, 100, 0, 0]
    assert scores("NodeAffinity", pod()) is None


QUARTER = {"cpu": 1, "memory": "2Gi"}
BUSY = member("db", "a", requests={"cpu": 2, "memory": 0})


@pytest.mark.parametrize(
    ("requests", "options", "busy", "idle"),
    [
        pytest.param(QUARTER, {}, 50, 75, id="least allocated"),
        pytest.param(None, {}, 72, 97, id="100m and 200Mi are the default"),
        pytest.param(QUARTER, {"strategy": most_allocated}, 50, 25, id="most allocated"),
        pytest.param(QUARTER, {"weights": {"cpu": 3, "memory": 1, "example.com/gpu": 9}}, 37, 75, id="weights"),
        pytest.param(QUARTER, {"strategy": along([(0, 0), (50, 30), (100, 100)])}, 40, 15, id="a curve"),
        pytest.param(QUARTER, {"strategy": along([(25, 0), (100, 90)])}, 60, 0, id="a score of 0 is left out"),
    ],
)
def test_resources(requests, options, busy, idle):
    assert scores("NodeResourcesFit", pod(requests=requests), BUSY, **options)[:2] == [busy, idle]


def test_balance():
    assert scores("NodeResourcesBalancedAllocation", pod(requests=QUARTER), BUSY)[:2] == [75, 100]
    assert scores("NodeResourcesBalancedAllocation", pod(), BUSY) is None


@pytest.mark.parametrize(
    ("image", "expected"),
    [("example.com:5000/big", [48, 48, 0, 0]), ("example.com:5000/big:v1", [0] * 4), ("small:v1", [0] * 4)],
)
def test_images(image, expected):
    holders = [node(name) for name in "ab"]
    for each in holders:
        sizes = {"example.com:5000/big:latest": 1000 * 2**20, "small:v1": 40 * 2**20}
        each["status"]["images"] = [{"names": [name], "sizeBytes": size} for name, size in sizes.items()]
    assert scores("ImageLocality", pod(containers=[container(image=image)]), *holders) == expected


WEB = [member("web", "a"), member("web", "b"), member("web", "c")]
SERVICE = manifest("v1", "Service", "web", {"namespace": "default"}, spec={"selector": {"app": "web"}})
REPLICA_SET = manifest(
    "apps/v1", "ReplicaSet", "web", {"namespace": "default"}, spec={"selector": {"matchLabels": {"app": "web"}}}
)
OWNED = {"ownerReferences": [{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web", "controller": True}]}


@pytest.mark.parametrize(
    ("subject", "objects", "expected"),
    [
        # Two pods and one, times ln 4, round to 3 and 1.
        pytest.param(
            member("web", topologySpreadConstraints=spread("ScheduleAnyway")), [], [33, 33, 100, 0], id="stated"
        ),
        # A pod on the host counts ln 6 and one in the zone ln 5. With the skews that makes 11, 11, 9 and 2.
        pytest.param(member("web"), [SERVICE], [18, 18, 36, 100], id="by service"),
        pytest.param(member("web", metadata=OWNED), [REPLICA_SET], [18, 18, 36, 100], id="by owner"),
        pytest.param(member("web"), [REPLICA_SET], None, id="no siblings"),
        pytest.param(member("web", topologySpreadConstraints=spread("DoNotSchedule")), [SERVICE], None, id="only hard"),
    ],
)
def test_topology_spread(subject, objects, expected):
    assert scores("PodTopologySpread", subject, *WEB, *objects) == expected


def preferring(section, weight, wish):
    return {section: {PREFERRED: [{"weight": weight, "podAffinityTerm": wish}]}}


FOND_AND_SHY = preferring("podAffinity", 10, term("db")) | preferring("podAntiAffinity", 30, term("db", HOSTNAME))
NEEDY = member("db", "c", affinity=near(term("web")))


@pytest.mark.parametrize(
    ("affinity", "placed_pod", "options", "expected"),
    [
        pytest.param(FOND_AND_SHY, member("db", "a"), {}, [0, 100, 66, 66], id="its own wishes"),
        pytest.param(FOND_AND_SHY, member("x", "a"), {}, None, id="nobody to meet"),
        pytest.param({}, NEEDY, {}, [0, 0, 100, 0], id="a placed pod needs it"),
        pytest.param({}, NEEDY, {"required_weight": 0}, None, id="that has no weight"),
        pytest.param({}, NEEDY, {"only_with_preferences": True}, None, id="the terms of placed pods are ignored"),
        pytest.param(
            {},
            member("db", "c", affinity=preferring("podAntiAffinity", 1, term("web"))),
            {},
            [100, 100, 0, 100],
            id="a placed pod avoids it",
        ),
    ],
)
def test_pod_affinity(affinity, placed_pod, options, expected):
    assert scores("InterPodAffinity", member("web", affinity=affinity), placed_pod, **options) == expected
