"""The launcher of the real binaries, and the tables that come from them."""

import pytest

from fakecluster.real import binaries
from fakecluster.real.plane import control_plane
from fakecluster.real.pool import Pool
from fakecluster.real.reset import Baseline
from fakecluster.schema import tables
from schedcore.errors import InputError
from schedcore.inventory import crds
from schedcore.kube.api import MERGE_PATCH, path_of
from schedcore.kube.discovery import Applier
from schedcore.model.objects import Key
from schedcore.model.resources import CLUSTER_ROLES, HOSTS, NAMESPACES, PODS
from tests.support.objects import config_map, idle_pod, namespace, node
from tests.support.rest import eventually
from tools.generate_schema import __main__


def test_where_binaries_are_looked_for(tmp_path, monkeypatch):
    for program in ("assets/etcd", "path/etcd", "path/kubectl"):
        (tmp_path / program).parent.mkdir(exist_ok=True)
        (tmp_path / program).touch(0o755)
    monkeypatch.setenv("KUBEBUILDER_ASSETS", str(tmp_path / "assets"))
    monkeypatch.setenv("PATH", str(tmp_path / "path"))
    found = {"etcd": str(tmp_path / "assets/etcd"), "kubectl": str(tmp_path / "path/kubectl")}
    assert binaries.require("etcd", "kubectl") == found
    with pytest.raises(InputError, match=r"kube-scheduler not found .* Install with: micromamba create"):
        binaries.require("etcd", "kube-scheduler")


@pytest.mark.real
async def test_the_tables_are_what_the_server_says():
    async with control_plane() as plane:
        for name, text in (await __main__.tables(plane.api)).items():
            assert (tables.FOLDER / name).read_text().splitlines() == text.splitlines()


@pytest.mark.real
async def test_a_plane_is_reset_unless_its_own_objects_were_changed():
    async with control_plane() as plane:
        baseline, applier = await Baseline.take(plane.api), Applier(plane.api)
        held = {"namespace": "shop", "finalizers": ["example.com/hold"]}
        for obj in (namespace("shop"), config_map(**held), idle_pod(metadata=held, nodeName="a")):
            await applier.apply(obj)
        assert await baseline.restore()
        assert (len(await plane.api.list(NAMESPACES)), await plane.api.list(PODS)) == (4, [])
        await applier.apply(namespace("default") | {"metadata": {"name": "default", "labels": {"a": "b"}}})
        assert not await baseline.restore()
        baseline, path = await Baseline.take(plane.api), path_of(CLUSTER_ROLES, name="system:discovery")
        await plane.api.request("PATCH", path, {"rules": []}, MERGE_PATCH, fieldManager="kubectl")
        assert not await baseline.restore()


@pytest.mark.real
async def test_a_pool_lends_a_plane_again_unless_a_process_of_it_has_ended():
    pool = Pool()
    try:
        async with pool.lend(crds.PATH, controllers=False) as first:
            await first.api.create(NAMESPACES, namespace("shop"))
        async with pool.lend(crds.PATH, controllers=False) as second:
            assert second is first
            assert await second.api.find(NAMESPACES, Key("", "shop")) is None
            second.workspace.spawn("short-lived", ["true"])
            second.workspace._processes["short-lived"].wait()
        assert not first.workspace.folder.exists()
        async with pool.lend(crds.PATH, controllers=False) as third:
            assert await third.api.list(HOSTS) == []
    finally:
        await pool.close()


@pytest.mark.real
def test_the_stand_in_kubelet_keeps_renewing_its_lease(real):
    def renewed():
        return real.call("GET", "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/a").body["spec"][
            "renewTime"
        ]

    real.add_nodes(node("a"))
    first = eventually(renewed)
    assert eventually(lambda: renewed() > first)
