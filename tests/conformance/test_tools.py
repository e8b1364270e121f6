"""`conformance doctor` and `conformance new`."""

from pathlib import Path

import pytest

from conformance.scenario.selection import select


@pytest.fixture
def bare(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("KUBEBUILDER_ASSETS", raising=False)


def test_doctor_says_what_to_install(bare, invoke):
    result = invoke("doctor")
    assert result.exit_code == 0
    for part in ("fake: ready", "local: not ready", "kubernetes-server", "Install Docker", "kubernetes-kind"):
        assert part in result.stdout
    assert [invoke("doctor", "--target", name).exit_code for name in ("fake", "local", "kind")] == [0, 2, 2]


@pytest.mark.parametrize("arguments", [["--target=kind"], ["--extender-image=mine"]])
@pytest.mark.parametrize("client", [None, "echo Cannot connect to the Docker daemon >&2; exit 1"])
def test_without_docker_a_run_exits_2(bare, invoke, arguments, client):
    if client:
        Path("docker").write_text(f"#!/bin/sh\n{client}\n")
        Path("docker").chmod(0o755)
    result = invoke("run", "network-ip/by-id", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert ("Cannot connect to the Docker daemon" if client else "docker not found") in result.stderr
    assert "Install Docker Engine or Docker Desktop" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "action"),
    [
        (["mine/first"], "schedule"),
        (["pvc-sizing/first.yaml"], "schedule"),
        (["mine/first", "--family=replica-eviction"], "deschedule"),
    ],
)
def test_a_new_scenario_passes(invoke, session, arguments, action):
    path = invoke("new", *arguments).stdout.split()[-1]
    (scenario,) = select([path])
    assert scenario.steps[-1].action == action
    session.run(scenario)


def test_new_replaces_nothing(invoke):
    Path("mine.yaml").write_text("precious")
    result = invoke("new", "mine")
    assert (result.exit_code, result.stderr) == (2, "Error: mine.yaml: it exists already\n")
    assert Path("mine.yaml").read_text() == "precious"
