"""ResourceQuota admission"""

from tests.parity.api.harness.cases import cases, edited
from tests.parity.api.harness.sweeps import SAMPLES
from tests.parity.api.harness.widgets import define, record, version, widget
from tests.support.objects import claim, config_map, container, deployment, manifest, pod, storage_class
from tests.support.rest import MERGE, STRATEGIC, url

GPU = "example.com/gpu"
GOLD = "gold.storageclass.storage.k8s.io"
FROM_AFAR = {"topologyKey": "zone", "namespaceSelector": {}}


def limit(api, own, hard, used=None, **spec):
    """A namespace with a quota. No controller runs, so the case writes the status."""
    quota = own.holding(manifest("v1", "ResourceQuota", "quota", spec={"hard": hard, **spec}))
    status = {"hard": hard, "used": dict.fromkeys(hard, "0") if used is None else used}
    api.create(own.manifest(), quota)
    api.patch(quota, {"status": status}, "status")
    return quota


def refused(api, obj):
    """The real server's admission reads a cache, which takes a moment to show the quota's status."""
    return api.eventually(lambda: api.post(obj, dryRun="All").body.get("message"))


def sized(name="app", **sides):
    return container(name, resources=sides)


def service(name="web", ports=1, **spec):
    numbered = [{"name": f"p{i}", "port": 80 + i} for i in range(ports)]
    return manifest("v1", "Service", name, spec={"ports": numbered, **spec})


@cases(
    ("obj", "requested"),
    {
        "pods": (pod(), {"count/pods": "1", "pods": "1"}),
        "requests": (
            pod(requests={"cpu": "1500m", "memory": "1Gi", "ephemeral-storage": "1G"}),
            {"cpu": "1500m", "ephemeral-storage": "1G", "requests.cpu": "1500m", "requests.memory": "1Gi"},
        ),
        "limits of several containers": (
            pod(containers=[sized(name, limits={"cpu": "500m", "memory": "512Mi"}) for name in "ab"]),
            {"limits.cpu": "1", "limits.memory": "1Gi", "memory": "1Gi"},
        ),
        "init containers and sidecars": (
            pod(
                requests={"cpu": "1"},
                initContainers=[container("a", {"cpu": "2"}, restartPolicy="Always"), container("b", {"cpu": "4"})],
            ),
            {"requests.cpu": "6"},
        ),
        "resources of the whole pod": (
            pod(resources={"requests": {"cpu": "2"}, "limits": {"cpu": "3"}}),
            {"limits.cpu": "3", "requests.cpu": "2"},
        ),
        "huge pages and devices": (
            pod(containers=[sized(limits={"memory": "1Gi", "hugepages-2Mi": "4Mi", GPU: "2"})]),
            {"hugepages-2Mi": "4Mi", f"requests.{GPU}": "2", "requests.hugepages-2Mi": "4Mi"},
        ),
        "storage": (claim(), {"count/persistentvolumeclaims": "1", "requests.storage": "1Gi"}),
        "storage by class": (
            claim(storage_class="gold"),
            {f"{GOLD}/persistentvolumeclaims": "1", f"{GOLD}/requests.storage": "1Gi"},
        ),
        "node ports": (service(ports=2, type="NodePort"), {"services": "1", "services.nodeports": "2"}),
        "load balancers": (service(type="LoadBalancer"), {"services.loadbalancers": "1", "services.nodeports": "1"}),
        "config maps": (config_map(), {"configmaps": "1", "count/configmaps": "1"}),
        "secrets": (manifest("v1", "Secret", "key"), {"secrets": "1"}),
        "quotas": (manifest("v1", "ResourceQuota", "more"), {"resourcequotas": "1"}),
        "deployments": (deployment(), {"count/deployments.apps": "1"}),
    },
)
def test_what_an_object_counts_for(api, own, obj, requested):
    limit(api, own, dict.fromkeys(requested, "0"))
    amounts = ",".join(f"{name}={amount}" for name, amount in requested.items())
    assert f"exceeded quota: quota, requested: {amounts}, used" in refused(api, own.holding(obj))


def test_overhead_counts(api, own):
    overhead = {"podFixed": {"cpu": "250m", "ephemeral-storage": "1Mi"}}
    api.create(manifest("node.k8s.io/v1", "RuntimeClass", "heavy", handler="heavy", overhead=overhead))
    limit(api, own, dict.fromkeys(("limits.cpu", "limits.ephemeral-storage", "requests.ephemeral-storage"), "0"))
    heavy = own.holding(pod(containers=[sized(limits={"cpu": "1"})], runtimeClassName="heavy"))
    api.eventually(lambda: "limits.cpu=1250m,requests.ephemeral-storage=1Mi," in refused(api, heavy))


def test_devices_count(api, own):
    sample = own.holding(SAMPLES["ResourceClaim-shared"])
    requests = [
        {"name": "a", "exactly": {"deviceClassName": "gpu", "count": 2}},
        {"name": "b", "exactly": {"deviceClassName": "gpu", "allocationMode": "All"}},
        {"name": "c", "firstAvailable": [{"name": f"n{n}", "deviceClassName": "gpu", "count": n} for n in (3, 5)]},
    ]
    limit(api, own, {"gpu.deviceclass.resource.k8s.io/devices": "1"})
    assert "devices=39" in refused(api, sample | {"spec": {"devices": {"requests": requests}}})


def test_custom_objects_count(api, own):
    define(api, version(record()))
    limit(api, own, {"count/widgets.example.com": "0"})
    assert "exceeded quota" in refused(api, own.holding(widget()))


def test_each_container_must_state_what_is_limited(api, own):
    limit(api, own, {"cpu": "1", "limits.memory": "1Gi", "requests.ephemeral-storage": "1Gi"})
    silent = pod(containers=[container("web"), container("app", {"cpu": "0"})], initContainers=[container("init")])
    assert "must specify cpu for: init,web; limits.memory for: app,init,web" in refused(api, own.holding(silent))


def test_a_quota_that_is_not_counted_yet_refuses(api, own):
    limit(api, own, {"pods": "5", "count/pods": "5", "secrets": "1"}, used={"pods": "0"})
    assert "status unknown for quota" in refused(api, own.holding(pod()))


def test_a_quota_with_no_status_does_not_bind(api, own):
    api.create(own.manifest(), own.holding(manifest("v1", "ResourceQuota", "quota", spec={"hard": {"pods": "0"}})))
    assert api.post(own.holding(pod())).code == 201


def test_a_create_is_charged_and_a_dry_run_is_not(api, own):
    quota = limit(api, own, {"pods": "2", "memory": "1Gi", "secrets": "0"})
    refused(api, own.holding(pod()))
    small = own.holding(pod("a", {"memory": "512Mi"}))
    assert api.post(small, dryRun="All").code == 201
    with api.uncompared():  # A real server stores the quota before the pod, and we after it.
        api.create(small, edited(small, {"metadata.name": "b"}))
    assert api.get(quota)["status"]["used"] == {"pods": "2", "memory": "1Gi", "secrets": "0"}
    assert "used: memory=1Gi,pods=2" in refused(api, edited(small, {"metadata.name": "c"}))


def test_a_quota_that_is_overdrawn_admits_what_adds_nothing(api, own):
    limit(api, own, {"requests.cpu": "1", "services.nodeports": "0"}, {"requests.cpu": "2", "services.nodeports": "1"})
    refused(api, own.holding(pod(requests={"cpu": "1m"})))
    assert api.post(own.holding(pod(requests={"cpu": "0"})), dryRun="All").code == 201
    assert api.post(own.holding(service(clusterIP="None")), dryRun="All").code == 201


def selector(scope, operator, *values):
    return {"scopeSelector": {"matchExpressions": [{"scopeName": scope, "operator": operator, "values": list(values)}]}}


CRITICAL, PLAIN = pod(priorityClassName="system-node-critical"), pod()


@cases(
    ("spec", "inside", "outside"),
    {
        "Terminating": ({"scopes": ["Terminating"]}, pod(activeDeadlineSeconds=5), PLAIN),
        "NotTerminating": ({"scopes": ["NotTerminating"]}, PLAIN, pod(activeDeadlineSeconds=5)),
        "BestEffort": ({"scopes": ["BestEffort"]}, pod(requests={"cpu": "0"}), pod(requests={"cpu": "1"})),
        "NotBestEffort": ({"scopes": ["NotBestEffort"]}, pod(resources={"limits": {"cpu": "1"}}), PLAIN),
        "two scopes": ({"scopes": ["BestEffort", "Terminating"]}, pod(activeDeadlineSeconds=5), PLAIN),
        "a priority class": (selector("PriorityClass", "In", "system-node-critical"), CRITICAL, PLAIN),
        "other priority classes": (selector("PriorityClass", "NotIn", "system-node-critical"), PLAIN, CRITICAL),
        "any priority class": ({"scopes": ["PriorityClass"]}, CRITICAL, PLAIN),
        "no priority class": (selector("PriorityClass", "DoesNotExist"), PLAIN, CRITICAL),
        "affinity across namespaces": (
            selector("CrossNamespacePodAffinity", "Exists"),
            pod(affinity={"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [FROM_AFAR]}}),
            pod(affinity={"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [{"topologyKey": "a"}]}}),
        ),
        "a class of volume attributes": (
            selector("VolumeAttributesClass", "In", "fast"),
            edited(claim(), {"spec.volumeAttributesClassName": "fast"}),
            claim(),
        ),
        "no class of volume attributes": (
            selector("VolumeAttributesClass", "DoesNotExist"),
            claim(),
            edited(claim(), {"spec.volumeAttributesClassName": "fast"}),
        ),
    },
)
def test_scopes(api, own, spec, inside, outside):
    limit(api, own, {f"{inside['kind'].lower()}s": "0"}, **spec)
    assert "exceeded quota" in refused(api, own.holding(inside))
    assert api.post(own.holding(outside), dryRun="All").code == 201


def changed(api, obj, change, subresource=""):
    return api.call("PATCH", url(obj, subresource), change, STRATEGIC)


def test_a_pod_that_enters_a_scope_is_checked(api, own):
    limit(api, own, {"pods": "0"}, scopes=["Terminating"])
    refused(api, own.holding(pod(activeDeadlineSeconds=5)))
    assert changed(api, api.create(own.holding(pod())), {"spec": {"activeDeadlineSeconds": 5}}).code == 403


def test_a_resize_is_charged_its_growth(api, own):
    quota = limit(api, own, {"requests.cpu": "2"})
    refused(api, own.holding(pod()))
    stored = api.create(own.holding(pod(requests={"cpu": "1"})))
    for cpu, code in (("2500m", 403), ("1500m", 200), ("500m", 200)):
        assert changed(api, stored, {"spec": {"containers": [container(requests={"cpu": cpu})]}}, "resize").code == code
    assert api.get(quota)["status"]["used"] == {"requests.cpu": "1500m"}


def test_a_claim_is_charged_its_growth(api, own):
    api.create(storage_class("gold", allowVolumeExpansion=True))
    limit(api, own, {"requests.storage": "2Gi"})
    refused(api, own.holding(edited(claim(), {"spec.resources.requests.storage": "3Gi"})))
    stored = api.create(own.holding(claim(storage_class="gold")))
    api.patch(stored, {"status": {"phase": "Bound", "capacity": {"storage": "1Gi"}}}, "status")
    larger = {"spec": {"resources": {"requests": {"storage": "3Gi"}}}}
    api.eventually(lambda: "requested: requests.storage=2Gi" in changed(api, stored, larger).body["message"])
    assert changed(api, stored, {"status": {"allocatedResources": {"storage": "4Gi"}}}, "status").code == 200


def test_a_service_is_charged_for_its_new_type(api, own):
    limit(api, own, {"services.nodeports": "0"})
    refused(api, own.holding(service(type="NodePort")))
    with api.uncompared():
        stored = api.create(own.holding(service()))
    assert api.call("PATCH", url(stored), {"spec": {"type": "NodePort"}}, MERGE).code == 403
