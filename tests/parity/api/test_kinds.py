"""Defaults, validation and columns of each kind"""

import re

import pytest

from tests.parity.api.harness.cases import cases, edited
from tests.parity.api.harness.sweeps import SAMPLES, stored, variants
from tests.support.rest import TABLE, collection, url

every_sample = cases("sample", SAMPLES)

WIDGETS = "CustomResourceDefinition-widgets.example.com"
PANICS = {"Job-indexed": "spec.completions left out", WIDGETS: "fields = False"}
"""For a change with this ending the real server drops the connection, so there is no answer to compare."""
EMPTY = "A list or map given as empty counts as absent, where a real server can tell the two apart."
ONE_MORE = "For a few refused changes, the fake lists one cause more or fewer, or other supported values."
KNOWN = [
    ("POST PUT", "HorizontalPodAutoscaler-metrics", r".*policies\[0] left out", EMPTY),
    ("PUT", "PersistentVolumeClaim-data", r"spec.resources.requests( = {}|.storage left out)", EMPTY),
    ("POST PUT", "CustomResourceDefinition", "spec.versions with a repeat", ONE_MORE),
    ("POST PUT", WIDGETS, r"spec.versions\[0].schema.openAPIV3Schema.properties (left out|= {})", ONE_MORE),
    ("PUT", "Pod-security", ".*seLinuxChangePolicy = .*", ONE_MORE),
    ("PUT", "PersistentVolume-local", r".*\.key (left out|= '')", ONE_MORE),
    ("PUT", "PersistentVolumeClaim-data", r".*apiGroup = '[.x].*", ONE_MORE),
    ("PUT", "Service-balanced", "spec.ports with a repeat", "An update that repeats a node port gets 422, not 500."),
    (
        "PUT",
        "ReplicationController",
        ".*terminationGracePeriodSeconds = -1",
        "An update of a ReplicationController is warned about its new template, not about its old one.",
    ),
]
"""The methods, how the sample's name begins, a pattern for the change, and the cause."""


def known_difference(method, name, title):
    matching = (row for row in KNOWN if method in row[0] and name.startswith(row[1]) and re.fullmatch(row[2], title))
    return next((cause for *_, cause in matching), "")


def sweep(api, method, path, original, section=()):
    """Tries every change as a dry run."""
    name = f"{original['kind']}-{original['metadata']['name']}"
    for title, obj in variants(original, section):
        if name not in PANICS or not title.endswith(PANICS[name]):
            with api.titled(title), api.differs(known_difference(method, name, title)):
                assert "a bug in fakecluster" not in str(api.call(method, path, obj, dryRun="All").body), title


@every_sample
def test_as_stored_and_as_a_table(api, sample):
    obj = stored(api, sample)
    with api.differs(
        "A real server adds a cell with no column to the row of an IPAddress." * (obj["kind"] == "IPAddress")
    ):
        (row,) = api.ok("GET", url(obj), headers={"Accept": TABLE}, includeObject="None")["rows"]
    assert obj["metadata"]["name"] in str(row["cells"])
    api.delete(obj)


@every_sample
@pytest.mark.slow
def test_every_change_on_create(api, sample):
    sweep(api, "POST", collection(sample), {name: part for name, part in sample.items() if name != "status"})


@every_sample
@pytest.mark.slow
def test_every_change_on_update(api, sample):
    obj = edited(stored(api, sample), {"metadata.managedFields": []})
    for section in sorted(obj.keys() & sample.keys() - {"status", "metadata"}):
        sweep(api, "PUT", url(obj), obj, (section,))


@cases("sample", {name: sample for name, sample in SAMPLES.items() if "status" in sample})
@pytest.mark.slow
def test_every_change_of_status(api, sample):
    obj = stored(api, sample)
    sweep(api, "PUT", url(obj, "status"), obj, ("status",))
