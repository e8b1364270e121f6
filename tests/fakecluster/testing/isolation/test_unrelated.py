"""What becomes of the tests that use none of our fixtures."""

import pytest

from tests.support.binaries import require_real
from tests.support.decoy import Decoy

pytestmark = pytest.mark.slow
CREATE = "POST /api/v1/namespaces/default/configmaps"


def writes(decoy):
    return [each.partition("?")[0] for each in decoy.requests if not each.startswith("GET")]


def test_they_get_the_users_cluster_and_variables(developer, decoy):
    require_real()
    text = """
        import os, clients, pytest

        IMPORTED = clients.connect(clients.LIBRARIES)

        @pytest.mark.parametrize("turn", range(2))
        def test_it(request, turn):
            assert (os.environ["HELM_KUBECONTEXT"], "KUBECACHEDIR" in os.environ) == ("prod", False)
            for create in clients.connect([*clients.LIBRARIES, clients.kubectl]):
                create("own")
            cluster = request.getfixturevalue("fake_cluster")
            clients.check(cluster, [*IMPORTED, *clients.connect(clients.LIBRARIES)], "late")
    """
    developer(text, "2 passed", HELM_KUBECONTEXT="prod", KUBECACHEDIR=None)
    assert writes(decoy) == [CREATE] * 12


def test_a_client_of_import_time_is_refused_with_the_way_out(developer, decoy):
    text = """
        import clients
        from kubernetes import client

        create = clients.official()

        def test_discovery():
            assert client.VersionApi().get_code().minor == "34"
            assert "deployments" in [each.name for each in client.AppsV1Api().get_api_resources().resources]

        def test_read():
            client.CoreV1Api().list_namespace()

        def test_write():
            create("own")
    """
    output = developer(text, "2 failed, 1 passed")
    assert "put `fake_cluster_isolation = false` in pytest's configuration" in output
    assert decoy.connections == 0


def test_the_way_out(developer, decoy):
    text = """
        import clients, pytest
        from kubernetes import config

        config.load_kube_config(context="prod")
        create = clients.official(load=False)

        def test_own():
            create("own")

        def test_fake(fake_cluster):
            clients.check(fake_cluster, [clients.official(load=False)], "fake")
            with pytest.raises(RuntimeError, match="which is your own cluster"):
                create("stopped")
    """
    assert "fake_cluster_isolation = false" in developer(text, "1 error")
    developer(text, "2 passed", "-o", "fake_cluster_isolation=false")
    assert decoy.requests == [CREATE]


def test_shared_fixtures_are_set_up_and_torn_down_for_the_tests_that_use_them(developer, decoy):
    text = """
        import clients, pytest

        @pytest.fixture(scope="class")
        def shared():
            yield clients.official()
            with pytest.raises(Exception, match="no test cluster is the default"):
                clients.official()("teardown")

        @pytest.fixture(scope="session")
        def own():
            yield
            clients.official()("own-teardown")

        class TestMixed:
            def test_first_to_ask(self, shared, own): ...

            def test_fake(self, shared, fake_cluster):
                clients.check(fake_cluster, [shared], "shared")

            def test_last_to_leave(self): ...

        def test_last_of_all(fake_cluster): ...
    """
    developer(text, "4 passed")
    assert decoy.requests == [CREATE]


def test_a_shared_fixture_that_edits_the_kubeconfig(developer, decoy):
    text = """
        import os, clients, pytest

        @pytest.fixture(scope="session")
        def edits():
            with open(os.environ["KUBECONFIG"], "a") as file:
                file.write("\\n")

        def test_it(edits, fake_cluster):
            clients.check(fake_cluster, [clients.lightkube()], "fake")
    """
    developer(text, "1 passed")
    assert decoy.connections == 0


@pytest.mark.parametrize(
    "conftest",
    [
        "os.environ.setdefault('KUBECONFIG', 'scratch')",
        "def pytest_sessionstart(): shutil.copy('scratch', os.environ.get('KUBECONFIG', '.kube/config'))",
        "@pytest.fixture(scope='session', autouse=True)\ndef choose(): os.environ.setdefault('KUBECONFIG', 'scratch')",
        "@pytest.fixture(scope='session', autouse=True)\ndef kind(): shutil.copy('scratch', os.environ['KUBECONFIG'])",
    ],
    ids=["on import", "in a hook", "in a fixture", "as kind does"],
)
def test_a_project_that_chooses_a_scratch_cluster_keeps_it(developer, decoy, tmp_path, conftest):
    decoy.write_kubeconfig(tmp_path / ".kube/config")
    (tmp_path / "conftest.py").write_text(f"import os, shutil, pytest\n{conftest}")
    text = """
        import clients

        def test_fake(fake_cluster):
            clients.check(fake_cluster, [clients.lightkube()], "fake")

        def test_own():
            clients.lightkube()("own")
    """
    with Decoy() as scratch:
        scratch.write_kubeconfig(tmp_path / "scratch")
        developer(text, "2 passed", KUBECONFIG=None)
    assert (decoy.requests, scratch.requests) == ([], [CREATE])
