"""kube-scheduler's filters, one table each. tests/parity/scheduler holds them to the real one."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from schedcore.cache.pod_info import PodInfo
from schedcore.predicates.verdict import Outcome, all_of
from tests.support.objects import claim, container, manifest, namespace, node, pod, state_of, storage_class, volume
from tests.support.rules import (
    FILTERS,
    HOSTNAME,
    REQUIRED,
    ZONE,
    away,
    labelled,
    member,
    near,
    spread,
    tainted,
    term,
    zoned_nodes,
)


def verdicts(plugin, subject, *objects, **options):
    state = state_of(*zoned_nodes(), *objects)
    check = all_of([FILTERS[plugin](subject, state, **options)])
    return {name: check(each) for name, each in state.node_states.items()}


def fitting(plugin, subject, *objects, **options):
    return "".join(name for name, verdict in verdicts(plugin, subject, *objects, **options).items() if verdict.fits)


def test_node_name():
    assert (fitting("NodeName", pod(nodeName="b")), fitting("NodeName", pod())) == ("b", "abcd")


@pytest.mark.parametrize(
    ("toleration", "nodes"),
    [
        ({"key": "other", "operator": "Exists"}, "cd"),
        ({"key": "gpu", "operator": "Exists"}, "abcd"),
        ({"key": "gpu", "effect": "NoExecute"}, "bcd"),
        ({"key": "gpu", "value": "yes"}, "cd"),
        ({"operator": "Exists"}, "abcd"),
    ],
)
def test_taints(toleration, nodes):
    effects = zip("abc", ("NoSchedule", "NoExecute", "PreferNoSchedule"), strict=True)
    marked = [tainted(name, ("gpu", effect)) for name, effect in effects]
    assert fitting("TaintToleration", pod(tolerations=[toleration]), *marked) == nodes


def test_a_cordon():
    cordoned, toleration = tainted("a", unschedulable=True), {"key": "node.kubernetes.io/unschedulable"}
    assert fitting("NodeUnschedulable", pod(), cordoned) == "bcd"
    assert fitting("NodeUnschedulable", pod(tolerations=[toleration]), cordoned) == "abcd"


@pytest.mark.parametrize(
    ("selector", "terms", "nodes"),
    [
        ({}, [labelled(ZONE, "east", operator="NotIn")], "cd"),
        ({}, [labelled(ZONE, "west"), labelled(HOSTNAME, "a")], "ac"),
        ({ZONE: "east"}, [labelled(ZONE, "west"), labelled(HOSTNAME, "a")], "a"),
        ({}, [{}], ""),
    ],
)
def test_node_affinity(selector, terms, nodes):
    subject = pod(nodeSelector=selector, affinity={"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms}}})
    assert fitting("NodeAffinity", subject) == nodes


def listening(**port):
    return container(ports=[{"containerPort": 1, "hostPort": 80, **port}])


@pytest.mark.parametrize(
    ("held", "wanted", "clash"),
    [
        ({"containers": [listening()]}, {}, True),
        ({"containers": [listening()]}, {"hostPort": 81}, False),
        ({"containers": [listening()]}, {"protocol": "UDP"}, False),
        ({"containers": [listening()]}, {"hostIP": "192.0.2.1"}, True),
        ({"containers": [listening(hostIP="192.0.2.2")]}, {"hostIP": "192.0.2.1"}, False),
        ({"containers": [listening(hostIP="::")]}, {"hostIP": "2001:db8::1"}, False),
        ({"initContainers": [listening()]}, {}, False),
        ({"initContainers": [listening() | {"restartPolicy": "Always"}]}, {}, True),
    ],
)
def test_host_ports(held, wanted, clash):
    nodes = fitting("NodePorts", pod(containers=[listening(**wanted)]), member("db", "a", **held))
    assert nodes == ("bcd" if clash else "abcd")


@pytest.mark.parametrize(
    ("resource", "options", "nodes"),
    [
        ("example.com/gpu", {}, ""),
        ("example.com/gpu", {"ignored": ["example.com/gpu"]}, "abcd"),
        ("example.com/gpu", {"ignored_groups": ["example.com"]}, "abcd"),
        ("cpu", {"ignored": ["cpu"]}, ""),
    ],
)
def test_ignored_resources(resource, options, nodes):
    assert fitting("NodeResourcesFit", pod(requests={resource: 9}), **options) == nodes


GCE, EBS = {"pdName": "disk"}, {"volumeID": "disk"}
RBD, READING = {"monitors": ["192.0.2.1", "192.0.2.2"], "pool": "rbd", "image": "disk"}, {"readOnly": True}


@pytest.mark.parametrize(
    ("kind", "held", "wanted", "clash"),
    [
        ("gcePersistentDisk", GCE, GCE | READING, True),
        ("gcePersistentDisk", GCE | READING, GCE | READING, False),
        ("gcePersistentDisk", GCE, {"pdName": "other"}, False),
        ("awsElasticBlockStore", EBS | READING, EBS | READING, True),
        ("iscsi", {"iqn": "disk", "lun": 0}, {"iqn": "disk", "lun": 1}, True),
        ("rbd", RBD, RBD | {"monitors": ["192.0.2.2"]}, True),
        ("rbd", RBD, RBD | {"monitors": ["192.0.2.3"]}, False),
    ],
)
def test_disk_conflicts(kind, held, wanted, clash):
    placed_pod = member("db", "a", volumes=[{"name": "v", kind: held}])
    nodes = fitting("VolumeRestrictions", pod(volumes=[{"name": "v", kind: wanted}]), placed_pod)
    assert nodes == ("bcd" if clash else "abcd")


@pytest.mark.parametrize(("mode", "nodes"), [("ReadWriteOnce", "abcd"), ("ReadWriteOncePod", "")])
def test_a_claim_for_one_pod(mode, nodes):
    objects = claim(accessModes=[mode]), member("db", "a", claims=["data"])
    assert fitting("VolumeRestrictions", pod(claims=["data"]), *objects) == nodes


def storage(kind, name, **fields):
    return manifest("storage.k8s.io/v1", kind, name, **fields)


def bound(name="data", labels=None, **spec):
    made = volume(name, **spec)
    made["metadata"]["labels"] = labels or {}
    return claim(name, metadata={"annotations": {"pv.kubernetes.io/bind-completed": "yes"}}, volumeName=name), made


def available(name="disk", **fields):
    return volume(name, **fields) | {"status": {"phase": "Available"}}


DRIVER = "example.com/local"
ATTACHMENT = {"attacher": DRIVER, "nodeName": "a", "source": {"persistentVolumeName": "one"}}


@pytest.mark.parametrize(
    ("wanted", "present", "fits"),
    [
        pytest.param(["two"], [], True, id="within the limit"),
        pytest.param(["two", "unbound"], [], False, id="a volume that is yet to be made counts"),
        pytest.param(["two"], [member("db", "a", claims=["one"])], False, id="over the limit"),
        pytest.param(["one"], [member("db", "a", claims=["one", "two"])], True, id="attached already"),
        pytest.param(["two"], [storage("VolumeAttachment", "x", spec=ATTACHMENT)], False, id="attached with no pod"),
    ],
)
def test_volume_limits(wanted, present, fits):
    limit = storage("CSINode", "a", spec={"drivers": [{"name": DRIVER, "allocatable": {"count": 1}}]})
    made = [obj for name in ("one", "two") for obj in bound(name, csi={"driver": DRIVER, "volumeHandle": name})]
    nodes = fitting("NodeVolumeLimits", pod(claims=wanted), limit, storage_class(), claim("unbound"), *made, *present)
    assert nodes == ("abcd" if fits else "bcd")


@pytest.mark.parametrize(
    ("labels", "nodes"),
    [
        ({ZONE: "west"}, "cd"),
        ({ZONE: "east__west"}, "abcd"),
        ({"failure-domain.beta.kubernetes.io/zone": "east"}, "abd"),
    ],
)
def test_volume_zones(labels, nodes):
    assert fitting("VolumeZone", pod(claims=["data"]), *bound(labels=labels)) == nodes


STATIC = storage_class(provisioner="kubernetes.io/no-provisioner")
EASTERN = storage_class(allowedTopologies=[{"matchLabelExpressions": [{"key": ZONE, "values": ["east"]}]}])
TRACKED = storage_class(), storage("CSIDriver", DRIVER, spec={"storageCapacity": True})


def capacity(zone, size):
    where = {"matchLabels": {ZONE: zone}}
    return storage("CSIStorageCapacity", zone, storageClassName="csi-yunion", capacity=size, nodeTopology=where)


@pytest.mark.parametrize(
    ("objects", "nodes", "reason"),
    [
        (bound(on="b"), "b", "didn't match PersistentVolume's node affinity"),
        (bound()[:1], "", "bound to non-existent pv(s)"),
        ((EASTERN, claim()), "ab", "didn't find available persistent volumes"),
        ((STATIC, claim(), available(on="b"), available("small", size="1Mi"), volume("pending")), "b", "didn't find"),
        ((EASTERN, claim(metadata={"annotations": {"volume.kubernetes.io/selected-node": "a"}})), "a", "didn't find"),
        (
            (*TRACKED, claim(), capacity("east", "1Mi"), capacity("west", "1Gi")),
            "c",
            "did not have enough free storage",
        ),
        ((storage_class(mode="Immediate"), claim()), "", "pod has unbound immediate PersistentVolumeClaims"),
    ],
)
def test_volume_binding(objects, nodes, reason):
    assert fitting("VolumeBinding", pod(claims=["data"]), *objects) == nodes
    assert reason in verdicts("VolumeBinding", pod(claims=["data"]), *objects)["d"].reason


def test_two_claims_cannot_take_one_volume():
    offered = available("one", on="a"), available("two", on="b"), available("three", on="b")
    assert fitting("VolumeBinding", pod(claims=["x", "y"]), STATIC, claim("x"), claim("y"), *offered) == "b"


@pytest.mark.parametrize(("owner", "nodes"), [("1", "abcd"), ("2", "")])
def test_an_ephemeral_claim_must_be_the_pods_own(owner, nodes):
    subject = pod(metadata={"uid": "1"}, volumes=[{"name": "v", "ephemeral": {"volumeClaimTemplate": {"spec": {}}}}])
    made = claim("web-v", metadata={"ownerReferences": [{"uid": owner, "controller": True}]})
    assert fitting("VolumeBinding", subject, storage_class(), made) == nodes


HARD = "DoNotSchedule"
ONE_EACH = [member("web", "a"), member("web", "c")]


@pytest.mark.parametrize(
    ("spec", "placed", "nodes"),
    [
        pytest.param({}, [member("web", "a")], "c", id="the emptier zone"),
        pytest.param({"skew": 2}, [member("web", "a")], "abc", id="within the skew"),
        pytest.param({}, [member("web", "a", metadata={"deletionTimestamp": "x"})], "abc", id="terminating"),
        pytest.param({}, [member("web", "a", metadata={"namespace": "other"})], "abc", id="another namespace"),
        pytest.param({}, ONE_EACH, "abc", id="even"),
        pytest.param({"minDomains": 3}, ONE_EACH, "", id="too few domains"),
        pytest.param({"matchLabelKeys": ["version"]}, [member("web", "a")], "abc", id="another version"),
        pytest.param({"key": HOSTNAME}, ONE_EACH, "bd", id="by host"),
    ],
)
def test_topology_spread(spec, placed, nodes):
    labels = {"labels": {"app": "web", "version": "2"}}
    subject = member("web", metadata=labels, topologySpreadConstraints=spread(HARD, **spec))
    assert fitting("PodTopologySpread", subject, *placed) == nodes


@pytest.mark.parametrize(
    ("selector", "policies", "fits"),
    [
        ({ZONE: "east"}, {}, True),
        ({ZONE: "east"}, {"nodeAffinityPolicy": "Ignore"}, False),
        ({}, {}, False),
        ({}, {"nodeTaintsPolicy": "Honor"}, True),
    ],
)
def test_whether_a_zone_that_the_pod_cannot_use_counts(selector, policies, fits):
    closed = tainted("c", ("x", "NoSchedule")) | {"metadata": node("c", labels={ZONE: "west"})["metadata"]}
    subject = member("web", nodeSelector=selector, topologySpreadConstraints=spread(HARD, **policies))
    assert verdicts("PodTopologySpread", subject, closed, member("web", "a"))["a"].fits is fits


ELSEWHERE = member("db", "a", metadata={"namespace": "other"})


@pytest.mark.parametrize(
    ("affinity", "placed", "nodes"),
    [
        pytest.param(near(term("db")), [member("db", "a")], "ab", id="near"),
        pytest.param(near(term("db")), [], "", id="no company"),
        pytest.param(near(term("web")), [], "abc", id="the first of its kind"),
        pytest.param(
            near(term("db"), term("x")), [member("db", "a"), member("x", "a")], "", id="one pod for all terms"
        ),
        pytest.param(near(term("db")), [ELSEWHERE], "", id="its own namespace"),
        pytest.param(near(term("db", namespaces=["other"])), [ELSEWHERE], "ab", id="a namespace by name"),
        pytest.param(
            near(term("db", namespaceSelector={"matchLabels": {"team": "x"}})), [ELSEWHERE], "ab", id="by label"
        ),
        pytest.param(away(term("db")), [member("db", "a")], "cd", id="away"),
        pytest.param(away(term("db", HOSTNAME)), [member("db", "a")], "bcd", id="away by host"),
        pytest.param({}, [member("db", "c", affinity=away(term("web")))], "abd", id="a resident objects"),
    ],
)
def test_pod_affinity(affinity, placed, nodes):
    other = namespace("other")
    other["metadata"]["labels"] = {"team": "x"}
    assert fitting("InterPodAffinity", member("web", affinity=affinity), other, *placed) == nodes


def test_preemption_can_cure_anti_affinity_but_not_affinity():
    def outcome(affinity):
        return verdicts("InterPodAffinity", member("web", affinity=affinity), member("db", "a"))["a"].outcome

    assert (outcome(away(term("db"))), outcome(near(term("x")))) == (Outcome.UNFIT, Outcome.UNRESOLVABLE)


_AFFINITIES = st.sampled_from([{}, away(term("web")), away(term("db", HOSTNAME)), near(term("web")), near(term("db"))])
_PLACED = st.tuples(st.sampled_from(["web", "db"]), st.sampled_from("abcd"), _AFFINITIES, st.booleans())


@given(_AFFINITIES, st.sampled_from([ZONE, HOSTNAME]), st.lists(_PLACED, max_size=7))
def test_supposing_pods_gone_is_the_same_as_removing_them(affinity, key, entries):
    subject = member("web", requests={"cpu": 2}, affinity=affinity, topologySpreadConstraints=spread(HARD, key))
    placed = [
        (member(app, on, f"pod-{index}", requests={"cpu": 1}, affinity=preferences), leaves and on == "a")
        for index, (app, on, preferences, leaves) in enumerate(entries)
    ]
    state = state_of(*zoned_nodes(), *(each for each, _ in placed))
    leaving = {PodInfo.of(each).key for each, leaves in placed if leaves}
    supposed = state.node("a").supposing(
        removed=[each for each in state.node("a").load.below(1) if each.key in leaving]
    )
    for plugin in ("NodeResourcesFit", "PodTopologySpread", "InterPodAffinity"):
        expected = verdicts(plugin, subject, *(each for each, leaves in placed if not leaves))["a"]
        assert all_of([FILTERS[plugin](subject, state)])(supposed) == expected
