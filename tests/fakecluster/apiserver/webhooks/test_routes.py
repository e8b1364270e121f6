"""Routes lead a Service to a local server, or switch its webhooks off."""

import json
import subprocess
import sys

import pytest

from fakecluster import InputError, NotModelledWarning
from fakecluster.testing import ClusterFactory
from tests.parity.api.harness.cases import edited
from tests.parity.api.harness.widgets import definition, record, version, widget
from tests.support.commands import ROOT, run
from tests.support.objects import config_map, manifest
from tests.support.rest import Rest, eventually
from tests.support.webhooks import SERVICE, WebhookServer, configuration, deny

BLUE = {"matchLabels": {"team": "blue"}}
SETTINGS = config_map(labels={"team": "blue"})


@pytest.fixture(scope="module")
def local():
    factory = ClusterFactory("local")
    yield factory
    factory.close()


@pytest.fixture(params=["fake", pytest.param("local", marks=pytest.mark.real)])
def either(request):
    with request.getfixturevalue("local" if request.param == "local" else "fake_cluster_factory")() as cluster:
        yield cluster


def says(cluster, text):
    """The real server's caches take a moment."""

    def check():
        assert text in api.post(SETTINGS, dryRun="All").body["message"]
        return True

    with Rest(cluster.kubeconfig) as api:
        return eventually(check)


def test_a_route(either, hooks):
    either.apply(configuration("Validating", hooks.hook_behind_service("a", deny, objectSelector=BLUE)))
    assert says(either, 'failed to call webhook: Post "https://hooks.default.svc:443/a?timeout=10s": ')
    either.route("default/hooks", hooks.url)
    assert says(either, "denied the request: not today")
    assert hooks.calls[0].headers["Host"] == "hooks.default.svc:443"
    with WebhookServer(["127.0.0.1", "other.example.com"]) as other:
        either.route("default/hooks", other.url)
        assert says(either, "x509: certificate is valid for other.example.com, not hooks.default.svc")
    either.apply(manifest("v1", "Service", "hooks", spec={"ports": [{"port": 80}]}))
    assert says(either, 'no service port 443 found for service "hooks"')


@pytest.mark.real
def test_the_real_server_is_routed_only_to_loopback(local):
    with local() as cluster, pytest.raises(InputError, match="dials only loopback"):
        cluster.route("default/hooks", "https://192.0.2.1:9443")


@pytest.mark.real
def test_the_example_passes_on_the_real_control_plane():
    arguments = "-m", "pytest", "-q", "-p", "no:cacheprovider", "--cluster-target=local", "examples/webhook"
    assert (
        "2 passed"
        in subprocess.run([sys.executable, *arguments], cwd=ROOT, capture_output=True, text=True, check=False).stdout
    )


def test_a_call_with_no_route_says_what_to_do(fake_cluster, hooks):
    fake_cluster.apply(configuration("Mutating", hooks.hook_behind_service()))
    with pytest.raises(InputError, match=r'cluster.route\("default/hooks", .* --route default/hooks=URL, .* "off"'):
        fake_cluster.apply(SETTINGS)


def test_a_call_with_no_route_can_be_ignored(fake_cluster, hooks):
    fake_cluster.apply([configuration("Mutating", hooks.hook_behind_service(failurePolicy="Ignore")), SETTINGS])
    assert fake_cluster.get("configmap", "settings")


@pytest.mark.parametrize("source", ["default/hooks", "default/*", "*"])
def test_the_switch(fake_cluster, hooks, source):
    fake_cluster.route(source, "off")
    fake_cluster.apply([configuration(phase, hooks.hook_behind_service()) for phase in ("Mutating", "Validating")])
    assert fake_cluster.apply(SETTINGS)


def test_the_most_exact_route_counts_and_a_fork_has_its_own_copy(fake_cluster, hooks):
    fake_cluster.route("default/hooks", hooks.url)
    fake_cluster.route("*", "off")
    fake_cluster.apply(configuration("Validating", hooks.hook_behind_service("a", deny, objectSelector=BLUE)))
    with fake_cluster.fork() as fork:
        assert says(fork, "not today")
        fork.route("default/hooks", "off")
        assert fork.apply(SETTINGS)
    assert says(fake_cluster, "not today")


def test_a_url_beyond_loopback_is_called_only_by_a_route(fake_cluster, hooks):
    with WebhookServer(["hooks.invalid"]) as server:
        hook = edited(server.hook("a", deny, objectSelector=BLUE), {"clientConfig.url": "https://hooks.invalid/a"})
        fake_cluster.apply(configuration("Validating", hook))
        assert says(fake_cluster, "no route for https://hooks.invalid")
        fake_cluster.route("https://hooks.invalid", server.url)
        assert says(fake_cluster, "not today")


def test_a_conversion_webhook_that_is_off_converts_nothing_and_says_so(fake_cluster):
    webhook = {"clientConfig": {"service": SERVICE}, "conversionReviewVersions": ["v1"]}
    spec = record(size={"type": "integer"})
    widgets = definition(version(spec), version(spec, "v2"))
    fake_cluster.apply(edited(widgets, {"spec.conversion": {"strategy": "Webhook", "webhook": webhook}}))
    with pytest.raises(InputError, match=r"conversion webhook for example.com/v2, Kind=Widget failed: .* no route"):
        fake_cluster.apply(widget({"size": 1}, version="v2"))
    fake_cluster.route("*", "off")
    with pytest.warns(NotModelledWarning, match="only apiVersion is converted"):
        assert fake_cluster.apply(widget({"size": 1}, version="v2"))[0]["spec"] == {"size": 1}


@pytest.mark.parametrize(
    ("source", "url"),
    [
        ("hooks", "https://127.0.0.1:1"),
        ("*/hooks", "off"),
        ("hooks.default.svc", "off"),
        ("https://hooks.invalid:8443", "off"),
        ("a/b", "http://127.0.0.1:1"),
        ("a/b", "https://127.0.0.1:1/path"),
        ("a/b", "https://127.0.0.1:port"),
        ("a/b", ""),
        ("a/b", None),
    ],
)
def test_a_bad_route(fake_cluster, source, url):
    with pytest.raises(InputError, match="cannot route"):
        fake_cluster.route(source, url)


@pytest.mark.slow
def test_the_option_holds_for_what_is_loaded(hooks, tmp_path):
    objects = [configuration("Validating", hooks.hook_behind_service("a", deny, objectSelector=BLUE)), SETTINGS]
    (tmp_path / "all.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
    result = run("fakecluster", "run", f"--route=default/hooks={hooks.url}", "--load=all.json", "true", cwd=tmp_path)
    assert (result.returncode, "not today" in result.stderr) == (2, True)
