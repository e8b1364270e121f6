"""Admission, allocation, and the routes that change a running pod"""

from tests.parity.api.harness.cases import cases, edited
from tests.parity.api.harness.sweeps import SAMPLES
from tests.support.objects import claim, container, manifest, node, pod, storage_class
from tests.support.rest import MERGE, STRATEGIC, collection, url

DEFAULT_CLASS = {"metadata.annotations": {"storageclass.kubernetes.io/is-default-class": "true"}}


def priority(name, value, **fields):
    return manifest("scheduling.k8s.io/v1", "PriorityClass", name, value=value, **fields)


def service(name="web", **spec):
    return manifest("v1", "Service", name, spec={"ports": [{"port": 80}], **spec})


def admitted(api, obj, probe):
    """The real server's admission reads caches, which take a moment to show what a case has set up."""

    def attempt():
        answer = api.post(obj, dryRun="All")
        return probe(answer) and answer

    return api.eventually(attempt)


def test_priority(api):
    api.create(priority("usual", 5, globalDefault=True), priority("high", 9, preemptionPolicy="Never"))
    admitted(api, pod(), lambda answer: answer.body["spec"]["priority"] == 5)
    admitted(api, pod(priorityClassName="high"), lambda answer: answer.body["spec"]["preemptionPolicy"] == "Never")
    for refused in (pod(priorityClassName="absent"), pod(priority=7), priority("other", 1, globalDefault=True)):
        assert api.post(refused).refusal() == (403, "Forbidden")


def test_the_system_priorities_are_reserved(api):
    api.rejects(priority("system-mine", 1), "metadata.name")
    api.rejects(priority("huge", 2_000_000_000), "value")
    assert api.call("DELETE", url(priority("system-node-critical", 0)), dryRun="All").code == 403


def test_a_pod_tolerates_a_lost_node_for_five_minutes(api):
    assert [each["tolerationSeconds"] for each in api.create(pod())["spec"]["tolerations"]] == [300, 300]
    assert len(api.create(pod("calm", tolerations=[{"operator": "Exists"}]))["spec"]["tolerations"]) == 1


def test_a_new_node_is_not_ready(api):
    assert api.create(node("a"))["spec"]["taints"] == [{"key": "node.kubernetes.io/not-ready", "effect": "NoSchedule"}]


def test_the_default_storage_class(api):
    api.create(edited(storage_class("usual"), DEFAULT_CLASS))
    admitted(api, claim(storage_class=None), lambda answer: answer.body["spec"]["storageClassName"] == "usual")
    stored = api.create(claim(storage_class=""))
    assert (stored["spec"]["storageClassName"], stored["metadata"]["finalizers"]) == (
        "",
        ["kubernetes.io/pvc-protection"],
    )


@cases("expands", {"a class that expands": True, "a class that does not": False})
def test_a_claim_grows_only_if_its_class_allows(api, expands):
    api.create(storage_class(allowVolumeExpansion=expands), claim())
    api.patch(claim(), {"status": {"phase": "Bound", "capacity": {"storage": "1Gi"}}}, "status")
    larger = {"spec": {"resources": {"requests": {"storage": "2Gi"}}}}
    api.eventually(lambda: api.call("PATCH", url(claim()), larger, MERGE).code == (200 if expands else 403))


@cases(
    ("obj", "code"),
    {
        "defaults": (pod(containers=[container(resources={"limits": {"memory": "1Gi"}})]), 201),
        "below the minimum": (pod(containers=[container(resources={"limits": {"memory": "1Gi", "cpu": "50m"}})]), 403),
        "above the maximum": (pod(containers=[container(resources={"limits": {"memory": "5Gi", "cpu": "3"}})]), 403),
        "beyond the ratio": (pod(requests={"cpu": "100m"}), 403),
        "a small claim": (claim(size="1Mi"), 403),
    },
)
def test_limit_ranges(api, obj, code):
    """In a namespace of its own, because the real server remembers for a while that one has no ranges."""
    home = f"limited-{sum(map(ord, str(obj)))}"
    api.create(manifest("v1", "Namespace", home), edited(SAMPLES["LimitRange-bounds"], {"metadata.namespace": home}))
    assert api.post(edited(obj, {"metadata.namespace": home})).code == code


def test_a_runtime_class_adds_overhead_and_placement(api):
    api.create(SAMPLES["RuntimeClass-sandboxed"])
    spec = admitted(api, pod(runtimeClassName="sandboxed"), lambda answer: answer.code == 201).body["spec"]
    assert (spec["overhead"], spec["nodeSelector"]) == ({"cpu": "250m", "memory": "120Mi"}, {"sandbox": "true"})
    clashing = pod(runtimeClassName="sandboxed", nodeSelector={"sandbox": "false"})
    for refused in (clashing, pod(runtimeClassName="absent"), pod(overhead={"cpu": "1"})):
        assert api.post(refused).refusal() == (403, "Forbidden")


def test_cluster_ips(api):
    address = api.create(service())["spec"]["clusterIP"]
    api.varies(address)
    for taken in (address, "203.0.113.1"):
        api.rejects(service("other", clusterIP=taken), "spec.clusterIPs")
    assert api.put(service()).body["spec"]["clusterIP"] == address
    api.delete(service())
    api.eventually(lambda: api.post(service("other", clusterIP=address)).code == 201)


def test_node_ports(api):
    stored = api.create(service(type="NodePort"))["spec"]
    api.varies(stored["clusterIP"], taken := stored["ports"][0]["nodePort"])
    for number in (taken, 80):
        asking = service("other", type="NodePort", ports=[{"port": 80, "nodePort": number}])
        api.rejects(asking, "spec.ports[0].nodePort")
    assert "nodePort" not in api.patch(service(), {"spec": {"type": "ClusterIP"}})["spec"]["ports"][0]


def test_both_groups_show_the_same_events(api):
    classic, newer = api.create(SAMPLES["Event-classic"]), api.create(SAMPLES["Event-newer"])
    assert api.get(classic | {"apiVersion": "events.k8s.io/v1"})["note"] == classic["message"]
    assert api.get(newer | {"apiVersion": "v1"})["involvedObject"] == newer["regarding"]
    assert len(api.ok("GET", collection(newer), fieldSelector="regarding.name=web,reason=Started")["items"]) == 1


def test_ephemeral_containers(api):
    api.create(pod())
    debugger = {"spec": {"ephemeralContainers": [container("debug", targetContainerName="app")]}}
    api.rejects(api.call("PATCH", url(pod()), debugger, STRATEGIC), "spec")
    assert api.patch(pod(), debugger, "ephemeralcontainers", STRATEGIC)["spec"]["ephemeralContainers"]
    removal = {"spec": {"ephemeralContainers": None}}
    api.rejects(api.call("PATCH", url(pod(), "ephemeralcontainers"), removal, MERGE), "spec.ephemeralContainers")


@cases(
    ("resources", "code"),
    {
        "more cpu": ({"requests": {"cpu": "2"}}, 200),
        "another class of service": ({"limits": {"cpu": "1", "memory": "1Gi"}}, 422),
        "storage": ({"requests": {"ephemeral-storage": "1Gi"}}, 422),
        "a request removed": ({"requests": {"memory": None}}, 422),
    },
)
def test_resize(api, resources, code):
    api.create(pod(requests={"cpu": "1", "memory": "1Gi"}))
    change = {"spec": {"containers": [{"name": "app", "resources": resources}]}}
    assert api.call("PATCH", url(pod(), "resize"), change, STRATEGIC).code == code


@cases(
    ("sample", "feature"),
    {
        "autoscalers": ("HorizontalPodAutoscaler-cpu", "HorizontalPodAutoscalers"),
        "load balancers": ("Service-balanced", "load balancers"),
        "devices": ("ResourceClaim-shared", "dynamic resource allocation"),
    },
)
def test_what_is_only_stored_gets_a_warning(api, sample, feature):
    warnings = api.post(SAMPLES[sample], dryRun="All").warnings
    assert api.is_real or any("fakecluster does not model" in each and feature in each for each in warnings)
