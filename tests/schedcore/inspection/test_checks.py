"""What is said about a file or a manifest that is not as the rules expect it."""

import copy
import json
import random
import re
from collections import Counter

import pytest
import yaml

import schedcore
from fakecluster.schema import tables
from schedcore.drain.plan import plan_drain
from schedcore.drain.rules import Options
from schedcore.errors import InputError
from schedcore.files.documents import Located
from schedcore.files.manifests import objects_in
from schedcore.inspection import schema, sources
from schedcore.inspection.checks import checked
from schedcore.inspection.explain import explain
from schedcore.inspection.shapes import Fields, Map, Parsed
from schedcore.model.objects import key_of
from schedcore.model.resources import HOSTS, NETWORKS, PODS
from schedcore.predicates import registry
from schedcore.snapshot import Snapshot
from schedcore.state import OBSERVED
from tests.schedcore.inspection import clusters
from tests.support.objects import (
    IP,
    NETWORK,
    claim,
    container,
    host,
    manifest,
    network,
    node,
    pod,
    storage_class,
    volume,
)


def read(tmp_path, *objects, form="yaml"):
    listing = {"apiVersion": "v1", "kind": "List", "items": objects}
    text = json.dumps(listing, indent=1)
    (path := tmp_path / "dump").write_text(text if form == "json" else yaml.safe_dump(json.loads(text)))
    return list(sources.dumped([path]))


def blamed_line(tmp_path, message):
    return (tmp_path / "dump").read_text().splitlines()[int(re.search(r"dump:(\d+): ", message)[1]) - 1]


def stored(obj):
    return obj | {"metadata": obj["metadata"] | {"uid": "1"}}


@pytest.mark.parametrize("form", ["yaml", "json"])
@pytest.mark.parametrize(
    ("obj", "word", "message"),
    [
        (network(cidr="192.0.2.0/24", reservedIps=[]), "reservedIps", 'did you mean "reservedIPs"?'),
        (host(maintainance=True), "maintainance", 'did you mean "maintenance"?'),
        (host(rack="a"), "rack", "Host.spec.rack: there is no such field"),
        (host(storages=[{"capacity": "lots"}]), "lots", "'lots' is not a quantity"),
        (host(enabled="no"), "enabled", "expected true or false"),
        (host() | {"kind": "Hots"}, "Hots", "Host"),
        (host() | {"kind": "Machine"}, "Machine", "Host or Network"),
        (host() | {"apiVersion": "schedcore.dev/v1"}, "dev/v1", '"Host" in "schedcore.dev/v1alpha1"'),
        (host() | {"apiVersion": "schedcore.io/v1alpha1"}, "schedcore.io", '"Host" in "schedcore.dev/v1alpha1"'),
        (pod() | {"kind": "pod"}, "pod", 'did you mean "Pod"'),
        (storage_class() | {"apiVersion": "storage/v1"}, "storage/v1", "storage.k8s.io/v1"),
        (pod(nodeselector={}), "nodeselector", 'did you mean "nodeSelector"?'),
        (pod(nodeSelector={"ssd": True}), "ssd", "expected text, found true; put it in quotes"),
        (pod(tolerations=[{"operator": "exists"}]), "exists", 'did you mean "Exists"?'),
        (
            pod(affinity={"nodeAffinity": {clusters.REQUIRED: []}}),
            clusters.REQUIRED,
            "expected a mapping, found a list",
        ),
        (pod(containers=[container(resources={"limits": {"cpu": "1e999"}})]), "cpu", "too large"),
        (clusters.budget("b", {}, minAvailable="2"), "minAvailable", "a percentage such as 25%"),
    ],
)
def test_a_slip_is_named_with_its_line(tmp_path, form, obj, word, message):
    with pytest.raises(InputError) as caught:
        read(tmp_path, node("a"), obj, form=form)
    assert message in str(caught.value)
    assert word in blamed_line(tmp_path, str(caught.value))


@pytest.mark.parametrize(
    ("obj", "word"),
    [
        (pod(tolerations=[{"key": "sla", "operator": "Gt", "value": "900"}]), "Gt"),
        (pod(workloadRef={"name": "gang"}), "workloadRef"),
        (stored(claim(accessModes=["ReadWriteTwice"])), "ReadWriteTwice"),
        (stored(host(maintainance=True)), "maintainance"),
    ],
)
def test_what_a_later_release_may_know_is_named_once(tmp_path, caplog, obj, word):
    assert len(read(tmp_path, obj, obj)) == 2
    (warning,) = caplog.messages
    assert word in warning
    assert word in blamed_line(tmp_path, warning)


def test_a_malformed_network_is_named_and_fails_only_its_hosts(tmp_path, caplog):
    objects = read(tmp_path, network(cidr="192.0.2.0/33"), host(networks=["net"]), node("a"))
    assert re.search(r"dump:\d+: Network net is malformed", caplog.text)
    assert schedcore.judge(pod(), objects)["a"].fits


def test_the_kinds_of_others_pass_in_silence(tmp_path, caplog):
    served = [(version, each["kind"]) for version, entries in tables.resources().items() for each in entries]
    unread = [each for each in served if each[1] not in {resource.kind for resource in schema.SHAPES}]
    namesakes = [("getambassador.io/v3alpha1", "Host"), ("apps.kruise.io/v1beta1", "StatefulSet")]
    assert read(tmp_path, *(manifest(version, kind, "x", spec=1) for version, kind in unread + namesakes)) == []
    assert not caplog.messages


@pytest.mark.parametrize(
    ("operator", "value", "fits"), [("Gt", "900", True), ("Gt", "950", False), ("Lt", "999", True)]
)
def test_the_toleration_operators_of_later_releases(operator, value, fits):
    tainted = node("a") | {"spec": {"taints": [{"key": "sla", "value": "950", "effect": "NoSchedule"}]}}
    subject = pod(tolerations=[{"key": "sla", "operator": operator, "value": value}])
    assert schedcore.judge(subject, [tainted], ["taints"])["a"].fits is fits


@pytest.mark.parametrize(
    ("subject", "objects", "message"),
    [
        (pod(affinity=[]), [], "pod: Pod.spec.affinity: expected a mapping"),
        (pod(), [node("a"), host(maintainance=True)], r"objects\[1\]: Host.spec.maintainance"),
        (pod(), [{"metadata": {"name": "a"}}], r"objects\[0\]: the object has no apiVersion"),
        (pod(), [object()], r"objects\[0\]: expected a plain manifest"),
        (node("a"), [], "pod: expected a Pod"),
        (None, [], "pod: expected a Pod"),
    ],
)
def test_judge_names_the_argument(subject, objects, message):
    with pytest.raises(InputError, match=message):
        schedcore.judge(subject, objects)


def disagreements(shape, openapi, path):
    openapi = tables.resolve(openapi)
    if isinstance(shape, Fields):
        theirs = openapi.get("properties", {})
        ours = {*shape.read, *(theirs if shape.unread is None else shape.unread.split())}
        yield from (f"{path}.{name}" for name in theirs.keys() - ours)
        yield from (f"{path}.{name}" for name in shape.read.keys() - theirs.keys())
        for name in shape.read.keys() & theirs.keys():
            yield from disagreements(shape.read[name], theirs[name], f"{path}.{name}")
    elif isinstance(shape, list):
        yield from disagreements(shape[0], openapi["items"], path)
    elif isinstance(shape, Map):
        yield from disagreements(shape.values, openapi["additionalProperties"], path)
    elif isinstance(shape, tuple):
        yield from (f"{path}={value}" for value in openapi.get("enum", ()) if value not in shape)
    elif not isinstance(shape, Parsed) and openapi["type"] != {str: "string", int: "integer", bool: "boolean"}[shape]:
        yield path


def test_the_shapes_are_those_of_kubernetes():
    assert set(OBSERVED) - {HOSTS, NETWORKS} <= schema.SHAPES.keys()
    for resource, shape in schema.SHAPES.items():
        assert list(disagreements(shape, tables.schema_of(resource.api_version, resource.kind), resource.kind)) == []


def everything():
    """A cluster in which each rule has something to read."""
    labels, selector = {"app": "db"}, {"matchLabels": {"app": "db"}, **clusters.selecting("db")}
    requirement = {"key": clusters.ZONE, "operator": "In", "values": ["east"]}
    node_term = {
        "matchExpressions": [requirement],
        "matchFields": [{"key": "metadata.name", "operator": "NotIn", "values": ["c"]}],
    }
    term = {"labelSelector": selector, "topologyKey": clusters.ZONE, "namespaces": ["default"], "matchLabelKeys": ["a"]}
    preferred = "preferredDuringSchedulingIgnoredDuringExecution"
    sized = container(resources={"limits": {"cpu": "1"}}, ports=[{"containerPort": 80, "protocol": "TCP"}])
    spec = {
        "containers": [sized],
        "initContainers": [container("side", restartPolicy="Always")],
        "resources": {"limits": {"cpu": "2"}},
        "hostNetwork": True,
        "runtimeClassName": "sandbox",
        "priorityClassName": "urgent",
        "tolerations": [{"key": "a", "operator": "Equal", "value": "b", "effect": "NoExecute", "tolerationSeconds": 1}],
        "affinity": {
            "nodeAffinity": {
                clusters.REQUIRED: {"nodeSelectorTerms": [node_term]},
                preferred: [{"weight": 1, "preference": node_term}],
            },
            "podAffinity": {clusters.REQUIRED: [term], preferred: [{"weight": 1, "podAffinityTerm": term}]},
        },
        "topologySpreadConstraints": [
            {"maxSkew": 2, "topologyKey": clusters.HOSTNAME, "whenUnsatisfiable": action, "labelSelector": selector}
            for action in ("DoNotSchedule", "ScheduleAnyway")
        ],
        "volumes": [
            clusters.ephemeral(),
            {"name": "data", "persistentVolumeClaim": {"claimName": "data"}},
            {"name": "ebs", "awsElasticBlockStore": {"volumeID": "1"}},
            {"name": "rbd", "rbd": {"monitors": ["m"], "image": "i"}},
        ],
    }
    owner = {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "db", "uid": "1", "controller": True}
    metadata = {"labels": labels, "ownerReferences": [owner], "creationTimestamp": "2026-01-01T00:00:00Z"}
    status = {
        "phase": "Running",
        "conditions": [{"type": "Ready", "status": "True"}],
        "startTime": "2026-01-01T00:00:00Z",
    }
    status |= {"podIP": "192.0.2.9", "podIPs": [{"ip": "192.0.2.9"}]}
    status["containerStatuses"] = [{"name": "app", "resources": {"requests": {"cpu": "1"}}}]
    members = clusters.workload("db", 2, "StatefulSet", annotations={NETWORK: "net"}, **spec)
    members["spec"] |= {"volumeClaimTemplates": [clusters.claim_template()], "ordinals": {"start": 0}}
    disks = storage_class(allowedTopologies=[{"matchLabelExpressions": [{"key": clusters.ZONE, "values": ["east"]}]}])
    disks["metadata"]["annotations"] = {"storageclass.kubernetes.io/is-default-class": "true"}
    driver, storage = disks["provisioner"], "storage.k8s.io/v1"
    nodes = [node(name, labels={clusters.ZONE: "east"}) for name in "abc"]
    nodes[1]["status"] |= {"images": [{"names": ["pause:latest"], "sizeBytes": 9}], "conditions": status["conditions"]}
    nodes[2]["spec"] = {"taints": [{"key": "a", "value": "b", "effect": "NoSchedule"}]}
    objects = [
        *nodes,
        *(host(name, "9Gi", networks=["net"]) for name in "abc"),
        network(cidr="192.0.2.0/24", reservedIPs=["192.0.2.1"], id="n"),
        pod("db-0", annotations={IP: "192.0.2.9"}, metadata=metadata, nodeName="a", **spec) | {"status": status},
        pod("db-1", annotations={NETWORK: "net"}, metadata=metadata, nodeName="c", **spec),
        pod("low", {"cpu": 3}, nodeName="b"),
        members | {"status": {"updateRevision": "new"}},
        clusters.budget("db", selector, maxUnavailable="50%") | {"status": {"observedGeneration": 0}},
        disks,
        claim(volumeName="disk"),
        volume(
            on="east",
            key=clusters.ZONE,
            csi={"driver": driver, "volumeHandle": "1"},
            claimRef={"namespace": "default", "name": "data"},
        ),
        manifest("v1", "Service", "db", spec={"selector": labels}),
        manifest("v1", "Namespace", "default"),
        manifest("v1", "LimitRange", "sizes", spec={"limits": [{"type": "Container", "max": {"memory": "1Gi"}}]}),
        manifest("scheduling.k8s.io/v1", "PriorityClass", "urgent", value=9),
        manifest(
            "node.k8s.io/v1",
            "RuntimeClass",
            "sandbox",
            overhead={"podFixed": {"cpu": "1m"}},
            scheduling={"tolerations": spec["tolerations"]},
        ),
        manifest(storage, "CSIDriver", driver, spec={"storageCapacity": True}),
        manifest(storage, "CSIStorageCapacity", "all", storageClassName="csi-yunion", capacity="9Gi", nodeTopology={}),
        manifest(storage, "CSINode", "b", spec={"drivers": [{"name": driver, "allocatable": {"count": 9}}]}),
        manifest(
            storage,
            "VolumeAttachment",
            "one",
            spec={"attacher": driver, "nodeName": "a", "source": {"persistentVolumeName": "disk"}},
        ),
    ]
    return json.loads(json.dumps(objects))


def places(value, path=()):
    for step, inner in (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    ):
        yield (*path, step)
        yield from places(inner, (*path, step))


def answer(objects):
    snapshot = Snapshot(checked(objects_in(Located.of(obj, "fuzz") for obj in objects)))
    rules = registry.named([*registry.usual(has_inventory=True), "max-volume-count"], with_scheduler=True)
    for each in snapshot.all(PODS):
        explain(snapshot, key_of(each), rules)
    return plan_drain(snapshot, "a", list(rules.values()), Options(detailed=True), now=0)


@pytest.mark.slow
def test_no_wrong_value_at_any_place_gives_a_traceback():
    whole, dice, outcomes, crashes = everything(), random.Random(0), Counter(), []
    assert [(move.to, move.preempts) for move in answer(everything()).move] == [("b", ["default/low"])]
    absent = object()
    odd = [None, "", "x", 0, -1, 10**30, 1.5, True, [], ["x"], [None], [{}], {}, {"x": 1}, absent]
    for *path, last in places(whole):
        for value in dice.sample(odd, 2):
            holder = objects = json.loads(json.dumps(whole))
            for step in path:
                holder = holder[step]
            if value is absent:
                del holder[last]
            else:
                holder[last] = copy.deepcopy(value)
            try:
                answer(objects)
                outcomes["answered"] += 1
            except InputError:
                outcomes["refused"] += 1
            except Exception as error:
                crashes.append((*path, last, value, error))
    assert not crashes, "\n".join(map(str, crashes))
    assert min(outcomes["answered"], outcomes["refused"]) > 200
