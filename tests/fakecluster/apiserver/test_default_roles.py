import json

import pytest

from fakecluster import FakeCluster
from fakecluster.apiserver.auth.components import user_of
from fakecluster.apiserver.storage.records import Record
from fakecluster.cluster import components
from fakecluster.scheduler.config import SchedulerConfig
from tests.support.access import RBAC, acting_as, granted, role, rule
from tests.support.commands import ROOT
from tests.support.rest import Rest, collection

NOT_BUILT_IN = {"Provisioner", "Reclaimer", "Resizer", "EventExpiry"}
"""On a real cluster, a storage driver and etcd do their work."""


def test_a_new_cluster_and_a_fork_decode_no_default_role(monkeypatch):
    decoded, load = [], Record.load
    monkeypatch.setattr(Record, "load", lambda record: decoded.append(record.data) or load(record))
    with FakeCluster() as cluster, cluster.fork() as fork:
        fork.settle()
        assert decoded
        assert not any(b"rbac-defaults" in data for data in decoded)
        assert fork.get("clusterrole", "view")["rules"]


def test_a_change_stays_in_its_cluster():
    with FakeCluster() as cluster, cluster.fork() as fork:
        fork.delete("clusterrolebinding", "system:discovery")
        for each, code in ((fork, 403), (cluster, 200)):
            with Rest(each.kubeconfig) as rest:
                assert rest.call("GET", "/api", headers=acting_as("ann")).code == code


def test_a_snapshot_holds_only_the_default_roles_that_were_changed(tmp_path):
    labels = {f"{RBAC}/aggregate-to-edit": "true"}
    with FakeCluster() as cluster, FakeCluster() as loaded:
        cluster.apply(role("widgets", [rule("*", "widgets")], labels=labels))
        cluster.settle()
        cluster.save(tmp_path / "saved.json")
        items = json.loads((tmp_path / "saved.json").read_text())["items"]
        assert {each["metadata"]["name"] for each in items if RBAC in each["apiVersion"]} == {
            "admin",
            "edit",
            "widgets",
        }
        loaded.load(tmp_path / "saved.json")
        loaded.settle()
        saved, opened = (
            [(r["metadata"]["uid"], r["rules"]) for r in c.list("clusterroles")] for c in (cluster, loaded)
        )
        assert saved == opened


def test_a_snapshot_without_default_roles_leaves_them_in_place(fake_cluster):
    before = fake_cluster.list("clusterroles")
    fake_cluster.load(ROOT / "tests/fakecluster/cluster/snapshot-v1.yaml")
    assert fake_cluster.list("clusterroles") == before != []


def test_each_controller_has_an_account_that_the_default_roles_know(fake_cluster):
    bound = {each["name"] for obj in fake_cluster.list("clusterrolebindings") for each in obj.get("subjects", ())}
    factories = components.select("all", SchedulerConfig())
    classes = [each for each in factories if getattr(each, "program", "") == "kube-controller-manager"]
    users = {each.__name__: user_of(f"{each.program}/{each.__name__}").username for each in classes}
    assert users.pop("TokensController") == "system:kube-controller-manager"  # It cannot wait for a token of its own.
    assert {name for name, user in users.items() if user.rpartition(":")[2] not in bound} == NOT_BUILT_IN


@pytest.mark.slow
def test_a_role_with_too_many_rights_to_compare_is_refused(fake):
    words = " ".join(f"w{i}" for i in range(1000))
    fake.create(*granted("writer", "User:ann", [rule("create", "clusterroles", RBAC)]))
    huge = role("huge", [rule(words, words, names=words)])
    assert "over 100,000 rights" in fake.call("POST", collection(huge), huge, headers=acting_as("ann")).body["message"]
