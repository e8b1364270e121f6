import json
import subprocess
from contextlib import suppress

import pytest
from faker import Faker

from fakecluster import FakeCluster
from fakecluster.cluster.inputs import documents_of
from fakecluster.testing.provider import KubernetesProvider
from schedcore.errors import InputError
from tests.support.binaries import require_real
from tests.support.commands import ROOT
from tests.support.objects import claim, config_map, deployment, manifest, node, pod, storage_class
from tests.support.rest import eventually

KINDS = "nodes,pods,deployments,replicasets,statefulsets,daemonsets,controllerrevisions,pvc,pv,storageclasses"


def faker(seed):
    fake = Faker()
    fake.add_provider(KubernetesProvider)
    fake.seed_instance(seed)
    return fake


def contents(cluster):
    objects = [obj for kind in (*KINDS.split(","), "hosts", "crd", "namespaces") for obj in cluster.list(kind)]
    return [obj | {"metadata": obj["metadata"] | {"resourceVersion": None}} for obj in objects]


def placements(pods):
    return {each["metadata"]["uid"]: (each["spec"].get("nodeName"), each["status"]["phase"]) for each in pods}


@pytest.fixture
def busy():
    with FakeCluster(frozen_clock=True) as cluster:
        cluster.apply([faker(1).k8s_cluster(), deployment(), pod("huge", requests={"cpu": 1000})])
        cluster.clock.advance("1h")
        yield cluster


def test_faker_repeats_under_one_seed():
    assert faker(1).k8s_cluster() == faker(1).k8s_cluster() != faker(2).k8s_cluster()


def test_a_server_takes_what_faker_makes(kube):
    made = [obj for obj in faker(3).k8s_cluster(pods=30) if obj["kind"] != "CustomResourceDefinition"]
    assert {kube.post(obj, fieldValidation="Strict").code for obj in made} == {201}
    assert len({obj["kind"] for obj in made}) == 6


def test_a_snapshot_gives_the_same_cluster_at_the_same_time(busy, tmp_path):
    busy.save(tmp_path / "saved.json")
    with FakeCluster(frozen_clock=True) as loaded:
        loaded.load(tmp_path / "saved.json")
        loaded.settle()
        assert (contents(loaded), loaded.clock.now()) == (contents(busy), busy.clock.now())
        loaded.apply([config_map(f"new-{i}") for i in range(100)])
        uids = [obj["metadata"]["uid"] for obj in (*contents(loaded), *loaded.list("cm"))]
        assert len(set(uids)) == len(uids)


def test_a_snapshot_of_version_1_opens(fake_cluster):
    fake_cluster.load(ROOT / "tests/fakecluster/cluster/snapshot-v1.yaml")
    assert fake_cluster.get("cm", "settings", "shop")["metadata"]["uid"] == "7d1c"


def test_a_fork_is_equal_and_independent(busy):
    with busy.fork() as fork:
        fork.settle()
        assert (contents(fork), fork.clock.now()) == (contents(busy), busy.clock.now())
        fork.add_nodes(1, cpu=1000)
        fork.clock.advance("1m")
        assert fork.get("pod", "huge")["status"]["phase"] == "Running"
        assert (busy.get("pod", "huge")["status"]["phase"], busy.clock.now() < fork.clock.now()) == ("Pending", True)


def test_pods_outlive_the_owners_that_a_dump_left_out(busy, fake_cluster):
    fake_cluster.load([busy.list(kind) for kind in ("pods", "nodes", "pvc", "pv", "storageclasses", "hosts")])
    fake_cluster.settle()
    assert placements(fake_cluster.list("pods")) == placements(busy.list("pods"))


def test_an_empty_file_is_reported(fake_cluster, tmp_path, caplog):
    (tmp_path / "dump").touch()
    fake_cluster.load(tmp_path / "dump")
    assert "dump: the file holds no object" in caplog.text


STORED = {"uid": "1"}
EMPTY = {"kind": "FakeClusterSnapshot", "version": 1, "time": "2026-01-01T00:00:00Z", "items": []}


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ({"kind": "FakeClusterSnapshot", "version": 2, "time": "", "items": []}, "reads snapshots of version 1"),
        (EMPTY | {"orphans": {"pods": [{"metadata": {"name": "web"}}]}}, "pods are built in"),
        (manifest("example.com/v1", "Widget", "w", STORED), "load its definition too"),
        (pod(requests={"memory": "1GB"}, metadata=STORED), "1GB"),
        (pod(containers=[], metadata=STORED), "spec.containers: Required value"),
        (pod(metadata=STORED | {"creationTimestamp": "noon"}), "noon"),
    ],
)
def test_a_file_that_fails_leaves_the_cluster_as_it_was(fake_cluster, tmp_path, last, message):
    (tmp_path / "dump.yaml").write_text(f"{json.dumps(config_map(**STORED))}\n---\n{json.dumps(last)}")
    with pytest.raises(InputError, match=f"dump.yaml:3: .*{message}"):
        fake_cluster.load(tmp_path / "dump.yaml")
    assert {each["metadata"]["name"] for each in fake_cluster.list("cm")} == {"kube-root-ca.crt"}


@pytest.mark.real
@pytest.mark.parametrize("form", ["yaml", "json"])
def test_a_real_clusters_dump(real, tmp_path, form):
    def workload(kind, name, **spec):
        own = deployment(name, **spec)
        return own | {
            "kind": kind,
            "spec": {k: v for k, v in own["spec"].items() if (kind, k) != ("DaemonSet", "replicas")},
        }

    real.add_nodes(node("a", cpu=2), node("b", cpu=2))
    real.create(deployment(replicas=3, requests={"cpu": "1"}), workload("StatefulSet", "db", replicas=2))
    real.create(workload("DaemonSet", "agent"), storage_class(), claim(), pod("keeper", claims=["data"]))
    eventually(lambda: [each["status"]["phase"] for each in real.list(pod())] == ["Running"] * 8)
    big = real.create(pod("big", requests={"cpu": "2"}))
    reason = eventually(lambda: real.get(big)["status"]["conditions"][0]["message"])
    kubectl = [require_real()["kubectl"], "--kubeconfig", real.kubeconfig, "--cache-dir", tmp_path]
    everything = ",".join(reversed([*KINDS.split(","), "svc", "sa", "cm", "events", "namespaces", "crd"]))
    (tmp_path / "dump").write_bytes(subprocess.check_output([*kubectl, "get", everything, "-Ao", form]))
    with FakeCluster() as cluster:
        cluster.load(tmp_path / "dump")
        cluster.clock.advance("10m")
        assert placements(cluster.list("pods")) == placements(real.list(pod()))
        assert "2 Insufficient cpu" in reason
        assert cluster.explain("big").message == reason


@pytest.mark.parametrize("as_dump", [False, True])
def test_every_kind_survives(tmp_path, as_dump):
    def saved(cluster):
        cluster.save(tmp_path / "saved")
        snapshot = json.loads((tmp_path / "saved").read_text())
        items = [each | {"metadata": each["metadata"] | {"resourceVersion": "1"}} for each in snapshot["items"]]
        return snapshot, {each["metadata"]["uid"]: each for each in items}

    with FakeCluster(controllers="none") as first, FakeCluster(controllers="none") as second:
        for sample in documents_of(ROOT / "tests/parity/api/samples"):
            sample.value["metadata"].pop("ownerReferences", None)  # A dump would note that they are absent.
            with suppress(InputError):  # A few need objects that only their own tests make.
                first.apply(sample.value)
        snapshot, before = saved(first)
        second.load(snapshot["items"] if as_dump else snapshot)
        assert saved(second)[1] == before
    assert len({each["kind"] for each in before.values()}) > 40
