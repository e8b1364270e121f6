"""Discovery, OpenAPI, reviews and credentials"""

import pytest

from fakecluster.schema import tables
from schedcore.kube.api import group_path
from tests.parity.api.harness.cases import PLAIN_404
from tests.support.objects import config_map
from tests.support.rest import collection

MAPS = collection(config_map())
AGGREGATED = {"Accept": "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json"}


def without_custom(api, path, key, name_of, **options):
    """The real server may still list the groups of earlier cases."""
    with api.uncompared():
        document = api.ok("GET", path, **options)
    known = {version.rpartition("/")[0] for version in tables.resources()}
    return api.note(document | {key: [each for each in document[key] if name_of(each) in known]})


def test_the_groups(api):
    groups = without_custom(api, "/apis", "groups", lambda group: group["name"])["groups"]
    assert api.ok("GET", "/apis/autoscaling")["versions"] in [group["versions"] for group in groups]


def test_the_resources_of_every_group_version(api):
    for version in tables.resources():
        assert api.ok("GET", group_path(version))["groupVersion"] == version


@pytest.mark.parametrize("root", ["/api", "/apis"])
def test_aggregated_discovery(api, root):
    document = without_custom(api, root, "items", lambda group: group["metadata"].get("name", ""), headers=AGGREGATED)
    assert document["kind"] == "APIGroupDiscoveryList"


def test_the_version(api):
    with api.uncompared():
        version = api.ok("GET", "/version/")
    assert api.note({name: version[name] for name in ("major", "minor", "gitVersion")})["minor"] == "34"
    api.note(sorted(version))


def undescribed(value):
    if not isinstance(value, dict):
        return value
    if value.keys() - {"description"} == {"allOf"} and isinstance(value["allOf"], list):  # Wrapped for its description.
        return value["allOf"][0]
    return {k: undescribed(v) for k, v in value.items() if k != "description" or not isinstance(v, str)}


@pytest.mark.parametrize("version", ["v1", "apps/v1", "batch/v1", "apiextensions.k8s.io/v1"])
def test_the_schemas_of_openapi_v3(api, version):
    with api.uncompared():
        link = api.ok("GET", "/openapi/v3")["paths"][group_path(version)[1:]]["serverRelativeURL"]
        schemas = api.ok("GET", link.partition("?")[0])["components"]["schemas"]
    own = {name: each for name, each in schemas.items() if ".apimachinery." not in name}
    assert api.note(undescribed(own))


def test_the_schemas_of_openapi_v2(api):
    with api.uncompared():
        definitions = api.ok("GET", "/openapi/v2")["definitions"]
    assert api.note(undescribed({name: each for name, each in definitions.items() if ".api.apps." in name}))


def review(api, group, kind, **spec):
    body = {"apiVersion": f"{group}.k8s.io/v1", "kind": kind, **({"spec": spec} if spec else {})}
    with api.uncompared():
        answer = api.call("POST", f"/apis/{group}.k8s.io/v1/{kind.lower()}s", body)
    assert answer.code == 201
    return api.note(answer.body["status"])


def test_may_i(api):
    attributes = {"verb": "delete", "resource": "pods"}
    assert review(api, "authorization", "SelfSubjectAccessReview", resourceAttributes=attributes)["allowed"]


def test_who_am_i(api):
    assert review(api, "authentication", "SelfSubjectReview")["userInfo"]["username"] == "admin"


def test_a_wrong_token(api):
    for authorization in ("Bearer wrong", api.authorization.upper()):
        assert api.call("GET", MAPS, headers={"Authorization": authorization}).refusal() == (401, "Unauthorized")


@pytest.mark.parametrize(
    "path", ["/api/v1/things", "/api/v1/namespaces/default/nodes", f"{MAPS}/a/b", "/api/v1/pods/a"]
)
def test_unknown_paths(api, path):
    assert api.call("GET", path).code == 404


def test_an_unknown_group(api):
    with api.differs(PLAIN_404):
        assert api.call("GET", "/apis/nothing/v1/things").code == 404


@pytest.mark.parametrize(("method", "path"), [("POST", f"{MAPS}/a"), ("PUT", MAPS), ("POST", "/api/v1/configmaps")])
def test_methods_that_a_path_does_not_allow(api, method, path):
    assert api.call(method, path, config_map()).code == 405


def test_the_objects_of_a_new_server(api):
    for path in ("/api/v1/namespaces/kube-system", "/apis/scheduling.k8s.io/v1/priorityclasses"):
        assert api.ok("GET", path)
    with api.uncompared():
        spec = api.eventually(lambda: api.ok("GET", "/api/v1/namespaces/default/services/kubernetes"))["spec"]
    assert api.note(spec | {"ports": [port["port"] for port in spec["ports"]]})["ports"] == [443]
