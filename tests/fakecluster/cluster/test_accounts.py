import os
import subprocess
import sys
from pathlib import Path

import pytest
from kubernetes import client, config

from fakecluster import FakeCluster
from fakecluster.cluster import environment
from fakecluster.testing.report import sections
from tests.fakecluster.cluster import in_a_pod
from tests.support.access import RBAC, binding, granted, role, rule
from tests.support.commands import read_until, run, running
from tests.support.objects import config_map, manifest, namespace
from tests.support.rest import Rest, eventually

OPERATOR = "system:serviceaccount:tools:operator"
ACCOUNT = [namespace("tools"), manifest("v1", "ServiceAccount", "operator", {"namespace": "tools"})]


def who(api=None):
    return client.AuthenticationV1Api(api).create_self_subject_review(in_a_pod.REVIEW).status.user_info.username


def code_of(call, *arguments):
    try:
        call(*arguments)
    except client.ApiException as error:
        return error.status
    return 200


@pytest.fixture(params=["with the plugin", "without it"])
def cluster(request, fake_cluster, monkeypatch):
    if request.param == "without it":
        monkeypatch.delitem(environment.ROUTERS, os.getpid())
    fake_cluster.apply(ACCOUNT)
    return fake_cluster


def test_the_account_is_the_default_only_inside_the_block(cluster):
    before = dict(os.environ)
    with cluster.as_service_account("operator", namespace="tools") as account:
        assert (who(), who(account.api_client()), account.username) == (OPERATOR,) * 3
        assert (who(cluster.api_client()), cluster.list("secrets")) == ("admin", [])
        assert code_of(client.CoreV1Api().list_secret_for_all_namespaces) == 403
        with cluster.as_default():
            assert who() == "admin"
        config.load_kube_config()
        made_inside = client.ApiClient()
    assert (who(), who(made_inside), who(account.api_client())) == ("admin", OPERATOR, OPERATOR)
    assert dict(os.environ) == before
    with pytest.raises(config.ConfigException):
        config.load_incluster_config()


@pytest.mark.slow
@pytest.mark.parametrize("loader", in_a_pod.LOADERS)
def test_in_cluster_loading(cluster, loader):
    with cluster.as_service_account("operator", "tools"):
        assert in_a_pod.LOADERS[loader]() == OPERATOR


@pytest.mark.slow
def test_a_program_loads_in_cluster_and_keeps_its_own_sitecustomize(fake_cluster, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("print('customized')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    fake_cluster.apply(ACCOUNT)
    with fake_cluster.as_service_account("operator", "tools"):
        output = subprocess.check_output([sys.executable, in_a_pod.__file__], text=True)
    assert output.split() == ["customized", *[OPERATOR] * len(in_a_pod.LOADERS)]
    assert os.environ["PYTHONPATH"] == str(tmp_path)


def test_clients_outlast_their_cluster_under_the_plugin(fake_cluster_factory):
    early, late = client.ApiClient(), None
    for _ in range(2):
        with fake_cluster_factory(manifests=ACCOUNT) as cluster:
            assert who(early) == "admin"
            assert late is None or code_of(who, late) == 401
            with cluster.as_service_account("operator", "tools"):
                late = late or client.ApiClient()
                assert (who(early), who(late)) == (OPERATOR, OPERATOR)


def test_the_account_outlasts_the_clock_but_not_its_deletion(cluster):
    with cluster.as_service_account("operator", "tools"):
        cluster.clock.advance("800d")
        assert who() == OPERATOR
        cluster.delete("sa", "operator", "tools")
        assert code_of(who) == 401


@pytest.mark.parametrize("name", ["typo", "", "a/b"])
def test_an_account_that_does_not_exist(fake_cluster, name):
    with pytest.raises(LookupError, match=f"ServiceAccount default/{name} not found"):
        fake_cluster.as_service_account(name).__enter__()


def test_each_round_of_explore_faults_keeps_the_account(fake_cluster):
    fake_cluster.apply([*ACCOUNT, *granted("reader", f"User:{OPERATOR}", [rule("list", "pods")])])
    with fake_cluster.as_service_account("operator", "tools"):
        for cluster in fake_cluster.explore_faults(resource="pods"):
            eventually(lambda: code_of(client.CoreV1Api().list_pod_for_all_namespaces) == 200)
            assert {each.user for each in cluster.requests} == {OPERATOR}


@pytest.mark.real
def test_on_the_real_control_plane(tmp_path):
    text = f"""
from kubernetes import client, config
import pytest

def test_it(fake_cluster):
    fake_cluster.apply({ACCOUNT!r})
    with fake_cluster.as_service_account("operator", "tools") as account:
        config.load_incluster_config()
        for api in (None, account.api_client()):
            with pytest.raises(client.ApiException, match="{OPERATOR}.* cannot list"):
                client.CoreV1Api(api).list_node()
        assert fake_cluster.list("nodes") == []
    assert client.CoreV1Api().list_node().items == []
"""
    (tmp_path / "test_it.py").write_text(text)
    command = [sys.executable, "-m", "pytest", "-q", "--cluster-target=local"]
    assert "1 passed" in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False).stdout


def work(api):
    core = client.CoreV1Api(api)
    core.create_namespaced_config_map("default", config_map())
    core.read_namespaced_config_map("settings", "default")
    core.list_namespaced_pod("default")
    core.list_node()
    applied = manifest("v1", "Secret", "key")
    core.patch_namespaced_secret(
        "key", "default", applied, field_manager="me", _content_type="application/apply-patch+yaml"
    )
    rbac, reader = client.RbacAuthorizationV1Api(api), role("reader", [rule("watch", "pods")], "default")
    rbac.create_namespaced_role("default", reader)
    rbac.create_namespaced_role_binding("default", binding("viewers", "view", "User:ann", namespace="default"))
    client.VersionApi(api).get_code()
    who(api)


def test_the_rules_of_the_requests_are_enough_and_each_is_needed():
    with FakeCluster() as cluster:
        cluster.apply(ACCOUNT)
        with cluster.fork() as trial:
            work(trial.api_client())
            rules = trial.requests.rules()
            assert trial.requests.rules(namespace="") == [rule("list", "nodes")]
            assert trial.requests.rules(user=OPERATOR) == []
        assert rules == [
            rule("create get", "configmaps"),
            rule("list", "nodes"),
            rule("list watch", "pods"),
            rule("create patch", "secrets"),
            rule("create", "rolebindings roles", RBAC),
            rule("bind", "clusterroles", RBAC, "view"),
        ]
        for fewer in ([], *([each] for each in rules)):
            with cluster.fork() as trial, trial.as_service_account("operator", "tools") as account:
                trial.apply(granted("least", f"User:{OPERATOR}", [each for each in rules if each not in fewer]))
                assert code_of(work, account.api_client()) == (403 if fewer else 200)


def test_rules_cover_denied_requests_and_those_that_left_the_log(cluster):
    with cluster.as_service_account("operator", "tools") as account, Rest(account.kubeconfig) as rest:
        assert [rest.call("GET", path).code for path in ("/apis/apps/v1/deployments", "/metrics")] == [403, 403]
    cluster.requests._entries.clear()
    wanted = [rule("list", "deployments", "apps"), {"nonResourceURLs": ["/metrics"], "verbs": ["get"]}]
    assert cluster.requests.rules(user=OPERATOR) == wanted
    cluster.requests.clear()
    assert cluster.requests.rules() == []


def test_the_report_lists_only_the_requests_that_rbac_has_denied(cluster):
    assert code_of(client.CoreV1Api(cluster.api_client()).delete_namespace, "default") == 403
    with cluster.as_service_account("operator", "tools"):
        assert {code_of(client.CoreV1Api().list_node) for _ in range(2)} == {403}
    message = f'nodes is forbidden: User "{OPERATOR}" cannot list resource "nodes" in API group "" at the cluster scope'
    assert f"Denied requests:\n  {message} (2 times)\nLast" in dict(sections({"it": cluster}))["it"]


@pytest.mark.slow
def test_the_command_runs_a_program_as_the_account(tmp_path):
    (tmp_path / "account.yaml").write_text(str(ACCOUNT[1]))
    options, program = ["--load", tmp_path / "account.yaml"], [sys.executable, in_a_pod.__file__, "official"]
    assert run("fakecluster", "run", *options, "--as=tools/operator", *program).stdout == f"{OPERATOR}\n"
    for value, message in {"tools/typo": "tools/typo not found", "operator": "expected NAMESPACE/ACCOUNT"}.items():
        result = run("fakecluster", "run", *options, f"--as={value}", "true")
        assert (result.returncode, message in result.stderr) == (2, True)


@pytest.mark.slow
def test_the_command_serves_the_accounts_kubeconfig(tmp_path):
    with running("fakecluster", "serve", "--kubeconfig=config", "--as=default/default", cwd=tmp_path) as process:
        administrator = Path(read_until(process, "kubeconfig is (.*)")[1])
        read_until(process, "Ready")
        with Rest(tmp_path / "config") as account, Rest(administrator) as admin:
            assert [each.call("GET", "/api/v1/nodes").code for each in (account, admin)] == [403, 200]
        process.terminate()
        assert process.wait(60) == 0
