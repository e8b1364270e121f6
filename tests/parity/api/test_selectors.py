"""Field selectors: every field of every resource"""

from base64 import b64encode

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ed25519

from fakecluster.schema import tables
from schedcore.model.objects import dig
from tests.parity.api.harness import widgets
from tests.parity.api.harness.cases import cases
from tests.parity.api.harness.sweeps import SAMPLES, stored
from tests.support.objects import manifest
from tests.support.rest import collection

ALIASES = {
    "name": "metadata.name",
    "source": "source.component",
    "spec.host": "spec.nodeName",
    "status.successful": "status.succeeded",
}
"""The labels that are not paths of the object, from upstream's field label conversions, and what they stand for."""


def signing_request():
    subject = x509.Name.from_rfc4514_string("CN=jane")
    request = x509.CertificateSigningRequestBuilder().subject_name(subject)
    pem = request.sign(ed25519.Ed25519PrivateKey.generate(), None).public_bytes(serialization.Encoding.PEM)
    spec = {"request": b64encode(pem).decode(), "signerName": "example.com/signer", "usages": ["client auth"]}
    return manifest("certificates.k8s.io/v1", "CertificateSigningRequest", "jane", spec=spec)


RULE = {"apiGroups": ["example.com"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["nothings"]}
POLICY = {"matchConstraints": {"resourceRules": [RULE]}, "validations": [{"expression": "true"}]}
LOCAL = {"group": "local.example.com", "version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1}
FLOW = {"priorityLevelConfiguration": {"name": "exempt"}}
OTHERS = [
    signing_request(),
    manifest("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy", "anything", spec=POLICY),
    manifest("apiregistration.k8s.io/v1", "APIService", "v1.local.example.com", spec=LOCAL),
    manifest("flowcontrol.apiserver.k8s.io/v1", "FlowSchema", "nothing", spec=FLOW),
]
"""The resources that have no sample."""
RICHEST = {
    f"{each['kind']}.{each['apiVersion']}": each
    for each in sorted([*SAMPLES.values(), *OTHERS], key=lambda each: ("status" in each, len(str(each))))
}
"""One sample of each resource."""


def labels(schema, depth=3):
    """The path of each field that is no list's part, from the real server's own description of the kind."""
    for name, inner in tables.resolve(schema).get("properties", {}).items() if depth else ():
        below = list(labels(inner, depth - 1))
        yield from (f"{name}.{path}" for path in below) if below else [name]


def selects(api, path, obj, selector):
    with api.uncompared():
        answer = api.call("GET", path, fieldSelector=selector)
    if answer.code != 200:
        return f"{answer.code} {answer.body['message']}"
    return obj["metadata"]["uid"] in [each["metadata"]["uid"] for each in answer.body["items"]]


@cases("sample", RICHEST)
@pytest.mark.slow
def test_every_field(api, sample):
    with api.uncompared():
        obj = stored(api, sample)
    sweep(api, obj, tables.schema_of(obj["apiVersion"], obj["kind"]))


@pytest.mark.parametrize("scope", ["Namespaced", "Cluster"])
def test_every_field_of_a_custom_resource(api, scope):
    spec = {"colour": "red", "size": 3, "on": True, "other": "x"}
    types = {"colour": "string", "size": "integer", "on": "boolean", "other": "string", "absent": "integer"}
    selectable = [{"jsonPath": f".spec.{name}"} for name in types if name != "other"]
    version = widgets.version(widgets.record(**{k: {"type": v} for k, v in types.items()}), selectableFields=selectable)
    definition = widgets.definition(version)
    definition["spec"]["scope"] = scope
    path = f"/apis/example.com/v1{'/namespaces/default' * (scope == 'Namespaced')}/widgets"
    with api.uncompared():
        api.established(api.create(definition))
        obj = api.ok("POST", path, widgets.widget(spec))
    schema = version["schema"]["openAPIV3Schema"]["properties"] | {"metadata": widgets.record(name={}, namespace={})}
    sweep(api, obj, {"properties": schema}, path)


def sweep(api, obj, schema, path=None):
    path = path or collection(obj)
    outcomes = {}
    for label in sorted({*labels(schema), *ALIASES}):
        outcomes[label] = selects(api, path, obj, f"{label}=other")
        if isinstance(outcomes[label], bool):
            own = dig(obj, *ALIASES.get(label, label).split("."))
            own = str(own).lower() if isinstance(own, bool) else "" if own is None or isinstance(own, list) else own
            tried = {"own": own, "empty": "", "zero": "0", "false": "false"}
            for title, value in tried.items():
                outcomes[f"{label} is {title}"] = selects(api, path, obj, f"{label}={value}")
            outcomes[f"{label} is not own"] = selects(api, path, obj, f"{label}!={own}")
    api.note(outcomes)
    assert (outcomes["metadata.name is own"], outcomes["metadata.name is not own"]) == (True, False)


def test_every_resource_is_swept():
    listed = {
        f"{entry['kind']}.{version}"
        for version, entries in tables.resources().items()
        for entry in entries
        if "watch" in entry["verbs"]
    }
    assert listed - RICHEST.keys() == set()


def test_a_delete_spares_what_its_selector_leaves_out(api):
    job = RICHEST["Job.batch/v1"]
    with api.uncompared():
        api.create(job)
    options = {"propagationPolicy": "Background"}
    answer = api.ok("DELETE", collection(job), options, fieldSelector=f"metadata.name!={job['metadata']['name']}")
    assert (answer["items"], api.exists(job)) == ([], True)
