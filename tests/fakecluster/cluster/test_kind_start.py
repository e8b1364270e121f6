"""The start that is like kind's. `tests/docker/test_kind.py` compares it with kind."""

import sys

import pytest

from tests.support.commands import run
from tests.support.objects import claim, manifest, pod
from tests.support.rest import Rest

REVIEW = manifest("authentication.k8s.io/v1", "SelfSubjectReview", "")


@pytest.mark.fake_cluster(like_kind=True)
def test_a_pod_with_a_claim_runs_for_kinds_user_in_a_fork_too(fake_cluster):
    with fake_cluster.fork() as fork, Rest(fork.kubeconfig) as rest:
        assert rest.create(REVIEW)["status"]["userInfo"]["username"] == "kubernetes-admin"
        rest.create(claim(storage_class=None), pod(claims=["data"]))
        assert fork.wait_for("pod", "web", condition="Ready")["spec"]["nodeName"] == "kind-control-plane"
        assert fork.get("pvc", "data")["spec"]["storageClassName"] == "standard"
        assert [each["status"]["phase"] for each in fork.list("pods", "kube-system")] == ["Running"] * 4


@pytest.mark.slow
def test_from_a_shell():
    program = "import kr8s; print(kr8s.whoami(), *kr8s.get('nodes'))"
    result = run("fakecluster", "run", "--like-kind", "--nodes=1", "--", sys.executable, "-c", program)
    assert result.stdout == "kubernetes-admin kind-control-plane node-1\n", result.stderr
