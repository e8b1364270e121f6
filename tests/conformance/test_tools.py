"""`conformance doctor` and `conformance new`."""

from pathlib import Path

import pytest

from conformance.scenario.selection import select
from conformance.targets.kind import diagnosis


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


def install(name, script):
    Path(name).write_text(f"#!/bin/sh\n{script}\n")
    Path(name).chmod(0o755)


@pytest.mark.parametrize(
    ("kubernetes", "etcd", "warning"),
    [
        ("v1.34.0", "3.5.13", None),
        ("v1.34.3", "3.6.0", None),
        ("v1.33.4", "3.6.5", "is v1.33.4, but the scenarios are for Kubernetes 1.34. Install with: micromamba"),
        ("v1.340.0", "3.6.5", "is v1.340.0, but"),
        ("v1.34.3", "3.4.16", "on etcd v3.4.16 the API server streams no lists"),
        ("v1.34.3", "3.5.12", "on etcd v3.5.12"),
    ],
)
def test_doctor_checks_the_versions_of_the_binaries(bare, invoke, kubernetes, etcd, warning):
    install("etcd", f"echo etcd Version: {etcd}; echo Go Version: go1.24.0")
    for name in ("kube-apiserver", "kube-scheduler", "kube-controller-manager"):
        install(name, f"echo Kubernetes {kubernetes}")
    result = invoke("doctor", "--target=local")
    first, *warnings = result.stdout.splitlines()
    assert (result.exit_code, first) == (0, f"local: ready, with Kubernetes {kubernetes}")
    assert [warning in each for each in warnings] == ([True] if warning else [])


def test_doctor_finds_a_binary_that_does_not_run(bare, invoke):
    install("etcd", "echo wrong architecture >&2; exit 1")
    result = invoke("doctor", "--target=local")
    assert result.exit_code == 2
    assert "etcd does not tell its version: wrong architecture" in result.stdout


@pytest.fixture
def with_kind(bare, invoke, tmp_path, monkeypatch):
    """Stand-ins for kind, whose own image is 1.35, for Docker, and for inotify limits that are high enough."""
    install("kind", "# kindest/node:v1.35.0@sha256:0123")
    install("docker", 'case "$*" in version) ;; *mine*) echo v1.34.1 ;; *) exit 125 ;; esac')
    Path("max_user_instances").write_text("512\n")
    Path("max_user_watches").write_text("524288\n")
    monkeypatch.setattr(diagnosis, "INOTIFY", tmp_path)
    monkeypatch.delenv("CONFORMANCE_KIND_IMAGE", raising=False)


@pytest.mark.parametrize(
    ("arguments", "first", "warning"),
    [
        ([], "kind: ready, with Kubernetes v1.35.0", "Run with: --kind-image kindest/node:v1.34.3"),
        (["--kind-image=kindest/node:v1.34.0@sha256:0123"], "kind: ready, with Kubernetes v1.34.0", None),
        (["--kind-image=mine"], "kind: ready, with Kubernetes v1.34.1", None),
        (["--kind-image=absent"], "kind: ready", "the version of absent is unknown"),
    ],
)
def test_doctor_checks_the_version_of_the_node_image(with_kind, invoke, arguments, first, warning):
    lines = invoke("doctor", "--target=kind", *arguments).stdout.splitlines()
    assert lines[0] == first
    assert [warning in each for each in lines[1:]] == ([True] if warning else [])


def test_doctor_checks_the_inotify_limits(with_kind, invoke):
    Path("max_user_instances").write_text("128\n")
    result = invoke("doctor", "--target=kind", "--kind-image=mine")
    (warning,) = result.stdout.splitlines()[1:]
    assert result.exit_code == 0
    assert "fs.inotify.max_user_instances is 128" in warning
    assert warning.endswith("sudo sysctl fs.inotify.max_user_instances=512")


def test_doctor_refuses_an_option_of_another_target(invoke):
    result = invoke("doctor", "--target=local", "--kind-image=mine")
    assert result.exit_code == 2
    assert "--kind-image has no meaning with --target local" in result.stderr


@pytest.mark.parametrize("arguments", [["--target=kind"], ["--extender-image=mine"]])
@pytest.mark.parametrize("client", [None, "echo Cannot connect to the Docker daemon >&2; exit 1"])
@pytest.mark.slow
def test_without_docker_a_run_exits_2(bare, invoke, arguments, client):
    if client:
        install("docker", client)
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
        (["estimator/first"], "estimate"),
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
