"""The launcher of the real binaries, and the tables that come from them."""

import pytest

from fakecluster.real import binaries
from fakecluster.real.plane import control_plane
from fakecluster.real.reset import Baseline
from fakecluster.schema import generate, tables
from schedcore.errors import InputError
from schedcore.kube.discovery import Applier
from schedcore.model.resources import NAMESPACES, PODS
from tests.support.objects import config_map, idle_pod, namespace, node
from tests.support.rest import eventually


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
    async with control_plane(controllers=False) as plane:
        for name, text in (await generate.tables(plane.api)).items():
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


@pytest.mark.real
def test_the_stand_in_kubelet_keeps_renewing_its_lease(real):
    def renewed():
        return real.call("GET", "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/a").body["spec"][
            "renewTime"
        ]

    real.add_nodes(node("a"))
    first = eventually(renewed)
    assert eventually(lambda: renewed() > first)
