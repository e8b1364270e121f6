"""What a scenario on the fake costs, counted."""

from contextlib import closing

import pytest

from conformance.runner.session import Session
from conformance.scenario.selection import select
from conformance.settings import Settings
from conformance.subjects.embedded import Schedcore
from conformance.targets import fake
from fakecluster.apiserver.transports.http import HttpTransport


@pytest.mark.parametrize(
    ("settings", "uses_sockets"),
    [(Settings(), False), (Settings(sockets=True), True), (Settings(estimator=("theirs",)), True)],
    ids=["embedded", "asked-for", "foreign"],
)
def test_requests_go_over_sockets_only_if_they_must(monkeypatch, settings, uses_sockets):
    requests, handle = [], HttpTransport.handle
    monkeypatch.setattr(HttpTransport, "handle", lambda *call: requests.append(call) or handle(*call))
    with closing(Session(fake.FakeTarget(settings), Schedcore(), timeout=60)) as session:
        session.run(*select(["network-ip/by-name"]))
    assert bool(requests) == uses_sockets


def test_definitions_are_installed_once(monkeypatch):
    installed, install = [], fake.install_definitions
    monkeypatch.setattr(fake, "_TEMPLATES", {})
    monkeypatch.setattr(fake, "install_definitions", lambda *call: installed.append(call) or install(*call))
    with closing(Session(fake.FakeTarget(), Schedcore(), timeout=60)) as session:
        for scenario in select(["network-ip/by-name", "network-ip/by-id"]):
            session.run(scenario)
    assert len(installed) == 1
