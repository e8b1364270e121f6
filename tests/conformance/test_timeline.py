"""A failure carries its history, and the page draws it."""

import json

import pytest

from conformance.reports import record
from tests.support.commands import run
from tests.support.objects import NETWORK, host, network, pod

WISH = {NETWORK: "net"}
SCENARIO = {
    "version": 1,
    "purpose": "It fails at its third step.",
    "profile": "hardened",
    "features": ["bind"],
    "cluster": {
        "nodes": ["a", "b"],
        "manifests": [network("net", startIP="192.0.2.1", endIP="192.0.2.1"), host("a", networks=["net"])],
    },
    "steps": [
        {"schedule": pod("first", annotations=WISH), "expect": {"node": "a"}},
        {"schedule": pod("second", annotations=WISH), "expect": {"pending": True, "refused": {"a": "no free IPs"}}},
        {"schedule": pod("third"), "expect": {"node": "b"}},
        {"schedule": pod("fourth"), "expect": {"node": "a"}},
    ],
}


@pytest.mark.slow
@pytest.mark.parametrize("target", ["fake", pytest.param("local", marks=pytest.mark.real)])
def test_each_step_has_its_requests_and_its_pods(tmp_path, target):
    (tmp_path / "third.yaml").write_text(json.dumps(SCENARIO))
    reports = ("--json=report.json", "--html=report.html")
    result = run("conformance", "run", "third.yaml", f"--target={target}", *reports, cwd=tmp_path)
    assert result.returncode == 1, result.stdout + result.stderr
    history = record.read(tmp_path / "report.json")[0].results[0].failure.history

    assert [moment.objects for moment in history] == ["", "Pod first", "Pod second", "Pod third"]
    assert [{seat.node: seat.pods for seat in moment.seats} for moment in history[:3]] == [
        {"a": {}, "b": {}},
        {"a": {"first": "ready"}, "b": {}},
        {"a": {"first": "ready"}, "b": {}, "": {"second": "unschedulable"}},
    ]
    first, second = ({call.request: call for call in moment.calls} for moment in history[1:3])
    assert (first["filter first"].answer, first["bind first to a"].answer) == ("passes a", "bound")
    assert second["filter second"].is_refused
    assert "a: Network net no free IPs" in second["filter second"].answer
    assert ("create pods/binding first" in first) == (target == "fake")

    page = (tmp_path / "report.html").read_text()
    in_order = ["step 1 (schedule): passed", "bind first to a", "step 2", "filter second", "step 3 (schedule): failed"]
    places = [page.index(part) for part in (*in_order, "step 4 (schedule): not reached")]
    assert places == sorted(places)
