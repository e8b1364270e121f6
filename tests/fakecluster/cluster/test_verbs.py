"""The verbs that work on both targets of the fixture."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from fakecluster import FakeCluster, InputError, builders
from fakecluster.real.pool import Pool
from fakecluster.runtime import loop
from fakecluster.testing.local import LocalCluster
from tests.support.objects import definition, manifest
from tests.support.workloads import HOLD, job, workload


@pytest.fixture(scope="module", params=["fake", pytest.param("local", marks=pytest.mark.real)])
def cluster(request):
    """Each test uses names of its own."""
    pool = Pool()
    with FakeCluster() if request.param == "fake" else LocalCluster(pool) as cluster:
        cluster.add_nodes(1)
        cluster.apply(builders.namespace("shop"))
        cluster.wait_for("serviceaccount", "default", namespace="shop")
        yield cluster
    loop.run(pool.close())


def test_what_a_builder_makes_can_be_applied_to_any_namespace(cluster):
    assert cluster.apply(builders.deployment("web"), namespace="shop")[0]["metadata"]["namespace"] == "shop"
    with pytest.raises(InputError, match='names the namespace "default"'):
        cluster.apply("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, namespace: default}", namespace="shop")


@pytest.mark.parametrize(
    ("slip", "advice"),
    [
        (lambda cluster: cluster.wait_for("pod", "web", "Ready"), 'condition="Ready"'),
        (lambda cluster: cluster.wait_for("pod", "web", condition=["Ready"]), 'condition="Ready"'),
        (lambda cluster: cluster.kubelet.pods({"app": "web"}), "a selector such as"),
        (lambda cluster: cluster.kubelet.pods().log(b"text"), "log must be text, not bytes"),
        (lambda cluster: cluster.kubelet.pods().overlook(["tls"]), "each name as an argument"),
        (lambda cluster: cluster.kubelet.pods().overlook(""), "each name as an argument"),
    ],
)
def test_an_argument_of_the_wrong_form_is_refused_at_once(cluster, slip, advice):
    with pytest.raises(TypeError, match=advice):
        slip(cluster)


def test_apply_to_a_namespace(cluster):
    role = manifest("rbac.authorization.k8s.io/v1", "ClusterRole", "reader", {"namespace": "ignored"})
    for _ in range(2):
        applied = cluster.apply([manifest("v1", "ConfigMap", "prices"), role], namespace="shop")
        assert [each["metadata"].get("namespace") for each in applied] == ["shop", None]
    with pytest.raises(InputError, match='<text>:3: ConfigMap names the namespace "bank", but is applied to "shop"'):
        cluster.apply("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, namespace: bank}", namespace="shop")


def test_delete_takes_the_dependents_as_kubectl_does(cluster):
    cluster.apply(job())
    cluster.wait_for("job", "task", condition="Complete")
    (pod,) = cluster.list("pods", labels="app=task")
    cluster.delete("job", "task")
    cluster.wait_until_gone("pod", pod["metadata"]["name"])
    with pytest.raises(LookupError, match="Job default/task not found"):
        cluster.delete("job", "task")


def test_delete_does_not_wait_and_takes_options(cluster):
    cluster.apply(manifest("v1", "ConfigMap", "held", HOLD), namespace="shop")
    with pytest.raises(InputError, match="give the name"):
        cluster.delete("cm", "", "shop")
    with pytest.raises(InputError, match="cascade is one of"):
        cluster.delete("cm", "held", "shop", cascade="all")
    cluster.delete("cm", "held", "shop")
    assert cluster.get("cm", "held", "shop")["metadata"]["deletionTimestamp"]
    cluster.patch("cm", "held", {"metadata": {"finalizers": None}}, namespace="shop")
    cluster.wait_until_gone("cm", "held", namespace="shop")

    cluster.apply(builders.pod("stuck", annotations={"fakecluster.dev/stop-after": "never"}))
    cluster.wait_for("pod", "stuck", condition="Ready")
    cluster.delete("pod", "stuck", grace_period=0)
    cluster.wait_until_gone("pod", "stuck", timeout=0)


def test_patch(cluster):
    cluster.apply(workload("Deployment", "patched", replicas=0))
    more = {"spec": {"template": {"spec": {"containers": [{"name": "side", "image": "proxy"}]}}}}
    assert len(cluster.patch("deploy", "patched", more)["spec"]["template"]["spec"]["containers"]) == 2
    assert cluster.patch("deploy", "patched", [{"op": "add", "path": "/spec/paused", "value": True}])["spec"]["paused"]
    with pytest.raises(InputError, match=r'unknown field "spec\.replica"'):
        cluster.patch("deploy", "patched", {"spec": {"replica": 2}})
    with pytest.raises(InputError, match="must be greater than or equal to 0"):
        cluster.patch("deploy", "patched", {"spec": {"paused": False}, "status": {"replicas": -1}})
    assert cluster.get("deploy", "patched")["spec"]["paused"]
    with pytest.raises(LookupError):
        cluster.patch("deploy", "absent", more)


@pytest.mark.parametrize(("kind", "version"), [("Plain", {}), ("Split", {"subresources": {"status": {}}})])
def test_a_patch_reaches_the_status(cluster, kind, version):
    cluster.apply([definition(kind, **version), manifest("example.com/v1", kind, "a")])
    patched = cluster.patch(kind, "a", {"spec": {"size": 1}, "status": {"phase": "New"}})
    assert (patched["spec"], patched["status"]) == ({"size": 1}, {"phase": "New"})
    patched = cluster.patch(kind, "a", [{"op": "replace", "path": "/status/phase", "value": "Old"}])
    assert patched["status"] == {"phase": "Old"}


def test_waiting_for_a_kind_and_a_condition(cluster):
    with pytest.raises(AssertionError, match='no kind "gadget"'):
        cluster.wait_for("gadget", "a", timeout=0)
    with pytest.raises(LookupError, match='no kind "gadget"'):
        cluster.wait_until_gone("gadget", "a")
    conditions = [{"type": "Synced", "status": "True"}, {"type": "Ready", "status": "False", "reason": "NoDisk"}]
    gadget = manifest("example.com/v1", "Gadget", "a", status={"conditions": conditions})
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(cluster.wait_for, "gadget", "a", condition="ready=false", timeout="1m")
        cluster.apply([definition("Gadget"), gadget])
        assert waiting.result()["kind"] == "Gadget"
    with pytest.raises(AssertionError, match=r"(?s)Ready is False, not True.*NoDisk"):
        cluster.wait_for("gadget", "a", condition="Ready", timeout=0)
    with pytest.raises(AssertionError, match="it does not exist"):
        cluster.wait_for("gadget", "b", condition="Ready", timeout=0)
    with pytest.raises(AssertionError, match="no condition Redy; it has Synced, Ready"):
        cluster.wait_for("gadget", "a", condition="Redy", timeout=0)
    cluster.patch("gadget", "a", {"status": {"observedGeneration": 1}})
    with pytest.raises(AssertionError, match="about generation 1, and the object is at 2"):
        cluster.wait_for("gadget", "a", condition="Synced", timeout=0)


@pytest.mark.parametrize("port", [-1, 65536])
def test_a_port_that_cannot_be_is_refused(port):
    with pytest.raises(InputError, match=f"a port is from 0 to 65535, not {port}"):
        FakeCluster(port=port)
