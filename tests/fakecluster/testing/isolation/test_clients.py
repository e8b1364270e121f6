"""Whenever a client was made, a test's requests reach its own cluster and never the developer's."""

import os
import shutil
import textwrap

import pytest

from tests.support.binaries import require_real
from tests.support.commands import ROOT

pytestmark = pytest.mark.slow

CONFTEST = """
import clients, pytest

KINDS = clients.{kinds}
EARLY = clients.connect(KINDS)

@pytest.fixture(scope="session")
def of_session():
    return clients.connect(KINDS)
"""
EVERY_MOMENT = """
    import clients, pytest
    from conftest import EARLY, KINDS

    IMPORTED = clients.connect(KINDS)
    KEPT = []

    @pytest.fixture(scope="module")
    def of_module():
        return clients.connect(KINDS)

    @pytest.fixture
    def earlier():
        for number, create in enumerate(clients.connect(KINDS)):
            create(f"set-up-{number}")
        found = []
        yield found
        clients.check(found[0], clients.connect(KINDS), "teardown")

    @pytest.mark.parametrize("turn", range(TURNS))
    def test_it(of_session, of_module, earlier, FIXTURE, turn):
        cluster = getattr(FIXTURE, "hub", FIXTURE)
        earlier.append(cluster)
        cluster.get("ConfigMap", f"set-up-{len(KINDS) - 1}")
        KEPT[:] = KEPT or clients.connect(KINDS)
        clients.check(cluster, [*EARLY, *IMPORTED, *of_session, *of_module, *KEPT], "test")
"""


def every_moment(tmp_path, kinds, fixture="fake_cluster", turns=2):
    (tmp_path / "conftest.py").write_text(CONFTEST.format(kinds=kinds))
    return EVERY_MOMENT.replace("FIXTURE", fixture).replace("TURNS", str(turns))


def other_ways(decoy):
    pod = {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": decoy.server_port}
    return pod | dict.fromkeys(("KUBERNETES_MASTER", "HELM_KUBEAPISERVER", "HTTPS_PROXY"), decoy.url)


def test_the_libraries(developer, decoy, tmp_path):
    developer(every_moment(tmp_path, "LIBRARIES"), "2 passed", **other_ways(decoy))
    assert decoy.connections == 0


def test_the_libraries_in_two_workers_with_a_fleet_and_a_kubeconfig_at_home(developer, decoy, tmp_path):
    decoy.write_kubeconfig(tmp_path / ".kube/config")
    own = "\n    def test_own():\n        clients.official()('own')\n"
    developer(every_moment(tmp_path, "LIBRARIES", "fake_fleet", 4) + own, "5 passed", "-n", "2", KUBECONFIG=None)
    assert decoy.requests == ["POST /api/v1/namespaces/default/configmaps"]


@pytest.mark.parametrize("workers", ["0", "2"])
def test_kubectl_and_helm(developer, decoy, tmp_path, workers):
    require_real()
    if not (shutil.which("helm") or os.environ.get("CI")):
        pytest.skip("needs helm")
    decoy.write_kubeconfig(tmp_path / ".kube/config")
    variables = other_ways(decoy) | {"HELM_KUBECONTEXT": "prod"} | ({"KUBECONFIG": None} if workers == "2" else {})
    developer(every_moment(tmp_path, "PROGRAMS"), "2 passed", "-n", workers, **variables)
    assert decoy.connections == 0


@pytest.mark.real
def test_the_real_control_plane(developer, decoy, tmp_path):
    watches = """
    def test_watches(fake_cluster):
        import kr8s, ssl, websocket
        from kubernetes import client, watch

        assert next(watch.Watch().stream(client.CoreV1Api().list_namespace))["type"] == "ADDED"
        assert kr8s.whoami() == "admin"
        default = client.Configuration.get_default_copy()
        socket = websocket.create_connection(
            default.host.replace("https", "wss") + "/api/v1/namespaces?watch=true",
            header={"Authorization": default.api_key["BearerToken"]},
            sslopt={"ca_certs": default.ssl_ca_cert},
            timeout=60,
        )
        assert "ADDED" in socket.recv()
        socket.ping("there?")
        while socket.recv_data(control_frame=True) != (websocket.ABNF.OPCODE_PONG, b"there?"):
            pass
    """
    text = every_moment(tmp_path, "LIBRARIES + [clients.kubectl]") + watches
    developer(text, "3 passed", "--cluster-target", "local")
    assert decoy.connections == 0


def test_a_client_that_loads_nothing_whatever_ran_before(developer, decoy):
    text = """
        import clients, kr8s, pytest

        def bare():
            return [kind(load=False) for kind in clients.GENERATED]

        def test_before_any_import(fake_cluster):
            clients.check(fake_cluster, bare(), "first")

        def test_own_cluster():
            global held
            held = clients.connect(clients.LIBRARIES)
            from kubernetes.client import ApiClient
            ApiClient.set_default(ApiClient())

        def test_after_the_own_cluster(fake_cluster):
            clients.check(fake_cluster, [*bare(), clients.kr8s()], "second")

        def test_the_own_defaults_are_back():
            for create in [*bare(), clients.kr8s()]:
                create("own")

        @pytest.mark.parametrize("number", range(len(clients.LIBRARIES)))
        def test_a_client_that_an_earlier_test_left(fake_cluster, number):
            with pytest.raises(RuntimeError, match="which is your own cluster"):
                held[number]("stopped")
    """
    developer(text, "9 passed")
    assert [each for each in decoy.requests if "/version" not in each] == [
        "POST /api/v1/namespaces/default/configmaps"
    ] * 4


def test_other_ways_to_the_developers_cluster(developer, decoy, tmp_path):
    for name in ("token", "namespace"):
        (tmp_path / name).write_text("default")
    decoy.write_kubeconfig(tmp_path / ".kube/config")
    text = """
        import os, shutil, clients, pytest
        from kubernetes import client, config, stream
        from lightkube import KubeConfig

        config.load_kube_config("~/.kube/config")
        BY_PATH = client.CoreV1Api()
        os.environ["KUBECONFIG"] = "prod"
        AFTER_SETTING_IT = clients.connect([clients.official, clients.kr8s, clients.lightkube])

        @pytest.fixture(autouse=True)
        def chooses_prod(monkeypatch):
            monkeypatch.setenv("KUBECONFIG", "prod")
            config.load_kube_config("prod")

        def test_it(fake_cluster):
            with pytest.raises(RuntimeError, match="which is your own cluster"):
                BY_PATH.delete_namespace("staging")
            with pytest.raises(RuntimeError, match="which is your own cluster"):
                stream.stream(BY_PATH.connect_get_namespaced_pod_exec, "db", "default", command=["true"])
            clients.check(fake_cluster, [*AFTER_SETTING_IT, clients.official(load=False), clients.lightkube()], "a")
            assert KubeConfig.from_env(service_account=".").get().context_name == "fakecluster"
            shutil.copy("prod", os.environ["KUBECONFIG"])

        def test_after_the_kubeconfig_was_overwritten(fake_cluster):
            clients.check(fake_cluster, [clients.official()], "b")
    """
    developer(text, "2 passed", **other_ways(decoy))
    assert decoy.connections == 0


def test_no_discovery_cache_outlasts_its_test(developer):
    require_real()
    text = f"""
        import subprocess, kr8s, pytest
        from kubernetes import client, dynamic

        HELD = kr8s.api()

        @pytest.mark.parametrize("is_defined", [True, False])
        def test_it(fake_cluster, is_defined):
            if is_defined:
                fake_cluster.apply({str(ROOT / "examples/operator/crd.yaml")!r})
            cached = subprocess.check_output(["kubectl", "api-resources", "--cached", "-o", "name"])
            assert (b"sites." in cached) == is_defined
            assert bool(dynamic.DynamicClient(client.ApiClient()).resources.search(kind="Site")) == is_defined
            assert any(each["kind"] == "Site" for each in HELD.api_resources()) == is_defined
            assert HELD.whoami()
    """
    developer(text, "2 passed")


def test_a_client_of_import_time_with_a_kubeconfig_of_its_own(developer, decoy):
    text = """
        import kr8s, lightkube, pytest
        from kubernetes import client, config
        from lightkube.resources.core_v1 import Namespace
        from fakecluster import FakeCluster

        def official():
            return client.CoreV1Api(config.new_client_from_config("prod"))

        OFFICIAL, KR8S = official(), kr8s.api(kubeconfig="prod")
        LIGHTKUBE = lightkube.Client(lightkube.KubeConfig.from_file("prod"))
        OURS = client.CoreV1Api(FakeCluster().api_client())

        def test_they_are_stopped(fake_cluster):
            for send in (OFFICIAL.list_node, KR8S.version, lambda: LIGHTKUBE.delete(Namespace, "staging")):
                with pytest.raises(RuntimeError, match="which is not a test cluster"):
                    send()
            assert OURS.list_namespace().items

        def test_a_test_may_choose_a_server_itself(fake_cluster):
            official().read_namespaced_config_map("mock", "default")
    """
    developer(text, "2 passed", KUBECONFIG=None)
    assert [each for each in decoy.requests if "/version" not in each] == [
        "GET /api/v1/namespaces/default/configmaps/mock"
    ]


def test_isolation_has_no_gap_between_two_tests(developer, tmp_path):
    """The threads of a shared fixture keep running there. The hook stands in for one that runs at that moment."""
    conftest = """
        import os, pytest

        SEEN = []

        class Between:
            @pytest.hookimpl(wrapper=True, tryfirst=True)
            def pytest_runtest_protocol(self):
                yield
                SEEN.append(os.path.basename(os.environ["KUBECONFIG"]))
                return True

        def pytest_sessionstart(session):
            session.config.pluginmanager.register(Between())

        def pytest_terminal_summary(terminalreporter):
            terminalreporter.write_line(" ".join([*SEEN, os.path.basename(os.environ["KUBECONFIG"])]))
    """
    (tmp_path / "conftest.py").write_text(textwrap.dedent(conftest))
    text = """
        import os

        def test_first(fake_cluster_factory, request):
            request.addfinalizer(lambda: os.environ.update(KUBECONFIG="changed"))

        def test_second(fake_cluster_factory): pass

        def test_own_cluster(): pass

        def test_last(fake_cluster_factory): pass
    """
    assert "changed kubeconfig prod kubeconfig prod" in developer(text, "4 passed")


def test_fixtures_and_tests_that_swap_the_variables_or_the_files(developer):
    text = """
        import os, shutil, subprocess, pytest
        from pathlib import Path

        def inherited():
            return Path(subprocess.check_output(["printenv", "KUBECONFIG"], text=True).strip())

        @pytest.fixture
        def no_files():
            shutil.rmtree(inherited().parent)

        def test_restores_from_a_copy():
            os.environ = os.environ.copy()

        def test_isolated(no_files, fake_cluster_factory):
            assert "fakecluster" in inherited().read_text()

        def test_own_cluster():
            assert inherited().name == "prod"
    """
    developer(text, "3 passed")


def test_a_shared_cluster_that_is_asked_for_by_name_isolates_each_of_its_users(developer, decoy):
    text = """
        import clients, pytest

        @pytest.fixture(scope="module", params=["fake", "own"])
        def chosen(request):
            if request.param == "own":
                yield None
                return
            with request.getfixturevalue("fake_cluster_factory")() as cluster:
                yield cluster
                clients.check(cluster, [clients.lightkube()], "teardown")

        @pytest.mark.parametrize("name", ["first", "second"])
        def test_through_a_fixture(chosen, name):
            if chosen:
                clients.check(chosen, [clients.lightkube()], name)
            else:
                clients.lightkube()(name)

        @pytest.fixture(scope="module")
        def shared(fake_cluster_factory):
            with fake_cluster_factory() as cluster:
                yield cluster

        @pytest.mark.parametrize("name", ["first", "second"])
        def test_itself(request, name):
            clients.check(request.getfixturevalue("shared"), [clients.lightkube()], name)
    """
    developer(text, "6 passed")
    assert decoy.requests == ["POST /api/v1/namespaces/default/configmaps"] * 2


def test_teardown_after_a_test_that_removed_the_variable(developer, decoy, tmp_path):
    decoy.write_kubeconfig(tmp_path / ".kube/config")
    text = """
        import clients, pytest

        @pytest.fixture
        def cleanup(fake_cluster):
            yield
            clients.check(fake_cluster, [clients.lightkube()], "teardown")

        def test_it(monkeypatch, cleanup):
            monkeypatch.delenv("KUBECONFIG")
    """
    developer(text, "1 passed in")
    assert decoy.connections == 0
