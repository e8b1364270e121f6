"""What `load` makes of dumps and manifests, and that it reads whatever `save` writes."""

import subprocess

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from fakecluster import FakeCluster
from schedcore.errors import InputError
from schedcore.files import reader
from schedcore.files.writer import to_yaml
from schedcore.model.objects import key_of
from tests.support.binaries import require_real
from tests.support.objects import config_map, deployment, host, manifest, namespace, node, pod
from tests.support.rest import Rest

ANYTHING = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
TIGHT = {"type": "object", "required": ["size"], "properties": {"size": {"type": "integer", "default": 1}}}


def definition(schema=ANYTHING, served=True, kind="Widget"):
    version = {"name": "v1", "served": served, "storage": True, "schema": {"openAPIV3Schema": schema}}
    names = {"kind": kind, "plural": "widgets"}
    spec = {"group": "example.com", "scope": "Namespaced", "names": names, "versions": [version]}
    return manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com", spec=spec)


def stored(obj, **metadata):
    return obj | {"metadata": obj["metadata"] | {"uid": f"uid-{obj['metadata']['name']}"} | metadata}


def records(cluster):
    """All that the store holds, served or not. The default roles have the time at which each cluster started."""
    store = cluster._instance.server.store
    found = {(table, key_of(obj := each.load())): obj for table in store.tables() for each in store.written(table)}
    return {key: obj | {"metadata": obj["metadata"] | {"resourceVersion": None}} for key, obj in found.items()}


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


def orphan(rest, crd):
    rest.delete(crd)
    rest.patch(crd, {"metadata": {"finalizers": None}})


FATES = {
    "kept": lambda rest, crd: None,
    "tightened": lambda rest, crd: rest.patch(crd, definition(TIGHT, kind=crd["spec"]["names"]["kind"])),
    "unserved": lambda rest, crd: rest.patch(crd, definition(served=False, kind=crd["spec"]["names"]["kind"])),
    "terminating": lambda rest, crd: rest.delete(crd),
    "namespace terminating": lambda rest, crd: rest.delete(namespace("shop")),
    "orphaned": orphan,
}
TEXTS = st.text() | st.sampled_from(["\n---\n", "\n==== START logs for container c of pod a/b ====\n", r"\ud800\u0022"])
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXTS
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner), max_leaves=10)


@pytest.mark.slow
@pytest.mark.parametrize("fate", FATES)
@settings(max_examples=10)
@given(value=VALUES, text=TEXTS, kind=st.just("Widget"))
@example(value={"k" * 5000: [2**63, -(2**63), 10**40, 1e308, 5e-324]}, text="\ufeff\x85\u2028\0", kind="Widget")
@example(value=nested(99), text="", kind="Namespace")
@example(value=[{"a": 1}], text="", kind="AccessList")
def test_any_stored_object_survives(tmp_path_factory, fate, value, text, kind):
    path = tmp_path_factory.mktemp("snapshot") / "saved"
    metadata = {"namespace": "shop", "annotations": {"note": text}, "finalizers": ["example.com/keep"]}
    with FakeCluster(controllers="none") as first, FakeCluster(controllers="none") as second:
        with Rest(first.kubeconfig) as rest:
            rest.create(namespace("shop"), crd := definition(kind=kind), config_map(data={"a": text}, **metadata))
            widget = manifest("example.com/v1", kind, "w", metadata, items=value)
            rest.ok("POST", "/apis/example.com/v1/namespaces/shop/widgets", widget)
            before = records(first)
            FATES[fate](rest, crd)
        assert (records(first) == before) == (fate == "kept")
        first.save(path)
        second.load(path)
        assert records(second) == records(first)
        assert any(table == "widgets.example.com" for table, _ in records(second))


def test_a_snapshot_needs_neither_admission_nor_validation(fake_cluster):
    refused = pod("web", priorityClassName="gone", serviceAccountName="gone", hostname="Not_Valid")
    items = [stored(refused), stored(namespace("shop"), deletionTimestamp="2026-01-01T00:00:00Z")]
    fake_cluster.load({"kind": "FakeClusterSnapshot", "version": 1, "time": "2026-01-01T00:00:00Z", "items": items})
    assert fake_cluster.get("pod", "web")["spec"]["hostname"] == "Not_Valid"


def test_a_snapshot_may_be_larger_than_yaml_may(fake_cluster, tmp_path, monkeypatch):
    fake_cluster.apply(config_map())
    fake_cluster.save(tmp_path / "saved")
    monkeypatch.setattr(reader, "MAX_BYTES", 100)
    with FakeCluster() as cluster:
        cluster.load(tmp_path / "saved")
        assert cluster.get("cm", "settings")["data"] == {"a": "1"}


def test_order_does_not_matter_and_missing_namespaces_are_made(fake_cluster):
    widget = manifest("example.com/v1", "Widget", "w", {"namespace": "dumped"})
    pods = [pod(name, metadata={"namespace": name}) for name in ("dumped", "given", "missing", "own")]
    stray = node("a") | {"metadata": {"name": "a", "namespace": "stray"}}
    fake_cluster.load([*pods, stored(widget), definition(), namespace("given"), stored(namespace("own")), stray])
    assert fake_cluster.get("widget", "w", "dumped")["metadata"]["uid"] == "uid-w"
    assert len(fake_cluster.list("pods")) == 4
    assert "stray" not in [each["metadata"]["name"] for each in fake_cluster.list("namespaces")]


@pytest.mark.parametrize(
    ("method", "others"), [("load", [stored(host("a")), pod("a")]), ("apply", [pod("a")]), ("apply", [])]
)
def test_a_refusal_leaves_no_trace(method, others):
    def outcome(fails):
        with FakeCluster(frozen_clock=True) as cluster:
            cluster.apply([pod("first"), pod("second")])
            if fails:
                with pytest.raises(InputError):
                    getattr(cluster, method)([*others, pod(containers=[])])
            cluster.load([deployment(), pod("third"), config_map(namespace="shop")])
            cluster.settle()
            return records(cluster), cluster._instance.server.store.revision

    assert outcome(fails=True) == outcome(fails=False)


def test_each_write_draws_new_uids(fake_cluster):
    for names in ("ab", "c", "de"):
        fake_cluster.apply([config_map(name) for name in names])
    fake_cluster.load([config_map("f"), config_map("g")])
    assert len(set(uids(fake_cluster, "cm"))) == 4 + 7  # Each namespace has its root certificate.


def affinity(operator):
    term = {"matchExpressions": [{"key": "zone", "operator": operator, "values": ["a"]}]}
    return {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}}


@pytest.mark.parametrize(
    ("spec", "word"),
    [
        ({"tolerations": [{"key": "sla", "operator": "Gt", "value": "900"}]}, "Gt"),
        ({"affinity": affinity("Matches")}, "Matches"),
        ({"containers": [{"name": "c", "image": "i", "env": [{"name": "A", "valueFrom": {"vault": 1}}]}]}, "vault"),
    ],
)
def test_what_is_newer_is_named_once_and_the_dump_loads(fake_cluster, tmp_path, caplog, spec, word):
    text = to_yaml(*(stored(pod(name, **spec)) for name in "abc"))
    (tmp_path / "dump").write_text(text)
    fake_cluster.load(tmp_path / "dump")
    fake_cluster.add_nodes(1)
    fake_cluster.settle()
    line = text[: text.index(word)].count("\n") + 1
    (warning,) = (each for each in caplog.messages if word in each)
    assert warning.startswith(f"{tmp_path}/dump:{line}: Pod ")
    assert warning.endswith("(and 2 more like it)")
    assert len(fake_cluster.list("pods")) == 3


def test_a_newer_value_excuses_no_fault_elsewhere(fake_cluster):
    with pytest.raises(InputError, match=r"spec\.hostname"):
        fake_cluster.load(stored(pod(affinity=affinity("Matches"), hostname="Not_Valid")))


@pytest.mark.parametrize("uid", ["", ", uid: u"])
@pytest.mark.parametrize(
    ("api_version", "kind", "spec", "message"),
    [
        ("schedcore.dev/v1alpha1", "Hots", "{}", ':1: no matches for kind "Hots".*did you mean "Host"'),
        ("schedcore.dev/v1", "Host", "{}", ':1: .*did you mean "schedcore.dev/v1alpha1"'),
        ("schedcore.dev/v1alpha1", "Host", "maintainance: true", ":5: .*spec.maintainance"),
        ("schedcore.dev/v1alpha1", "Host", "networks: lan", ":5: .*spec.networks"),
        ("policy/v1beta1", "PodDisruptionBudget", "{}", ":1: .*this version was removed.*use policy/v1$"),
        ("extensions/v1beta1", "Ingress", "{}", ":1: .*this version was removed.*use networking.k8s.io/v1$"),
        ("policy/v1beta1", "PodSecurityPolicy", "{}", ":1: .*this kind was removed"),
        ("v1", "CONFIGMAP", "{}", ':1: .*did you mean "ConfigMap"'),
        ("v1", "Deployment", "{}", ':1: .*did you mean "apps/v1"'),
        ("example.com/v1", "Service", "{}", ":1: .*load its definition too"),
        ("v1", "Pod", "affinity: []", ":5: Pod spec.affinity: expected a mapping"),
    ],
)
def test_a_slip_is_named_with_its_line(fake_cluster, uid, api_version, kind, spec, message):
    with pytest.raises(InputError, match=message):
        fake_cluster.load(f"kind: {kind}\napiVersion: {api_version}\nmetadata: {{name: a{uid}}}\nspec:\n  {spec}")


@pytest.mark.real
@pytest.mark.slow
@pytest.mark.parametrize("form", ["json", "yaml"])
def test_a_dump_of_cluster_info(fake_cluster, tmp_path, form):
    fake_cluster.apply([node("a"), deployment()])
    fake_cluster.settle()
    kubectl = [require_real()["kubectl"], "--kubeconfig", fake_cluster.kubeconfig, "--cache-dir", tmp_path / "cache"]
    dump = [*kubectl, "cluster-info", "dump", "-o", form]
    (tmp_path / "output").write_bytes(subprocess.check_output(dump))
    subprocess.check_output([*dump, "--output-directory", tmp_path / "folder"])
    for source in ("output", "folder"):
        with FakeCluster(controllers="none") as cluster:
            cluster.load(tmp_path / source)
            for kind in ("nodes", "deployments", "pods"):
                assert uids(cluster, kind) == uids(fake_cluster, kind) != []


def uids(cluster, kind):
    return [each["metadata"]["uid"] for each in cluster.list(kind)]
