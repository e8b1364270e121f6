from tests.support.objects import definition, manifest
from tests.support.rest import eventually
from tests.support.workloads import conditions, gone, name

FLOW_CONTROL = "flowcontrol.apiserver.k8s.io/v1"


def api_service(name):
    return manifest("apiregistration.k8s.io/v1", "APIService", name)


def test_a_cluster_starts_with_api_services_and_flow_control(kube):
    groups = kube.ok("GET", "/apis")["groups"]
    served = {f"{version['version']}.{group['name']}" for group in groups for version in group["versions"]}
    eventually(lambda: set(map(name, kube.list(api_service("")))) == served - {"v1.apiregistration.k8s.io"} | {"v1."})
    levels = set(map(name, kube.list(manifest(FLOW_CONTROL, "PriorityLevelConfiguration", ""))))
    schemas = kube.list(manifest(FLOW_CONTROL, "FlowSchema", ""))
    assert (len(levels), len(schemas)) == (8, 11)
    assert {each["spec"]["priorityLevelConfiguration"]["name"] for each in schemas} == levels


def test_a_group_version_has_its_api_service_while_a_definition_serves_it(kube):
    own = api_service("v1.example.com")
    kube.create(definition("Widget"), definition("Gadget"))
    found = eventually(lambda: kube.get(own))
    assert found["spec"] == {
        "group": "example.com",
        "version": "v1",
        "groupPriorityMinimum": 1000,
        "versionPriority": 100,
    }
    assert conditions(found) == {"Available": ("True", "Local")}
    kube.delete(definition("Widget"))
    gone(kube, definition("Widget"))
    kube.delete(own)
    eventually(lambda: kube.get(own))
    kube.delete(definition("Gadget"))
    gone(kube, own)
