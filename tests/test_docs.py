"""The examples in the docs run, and the docs agree with the code."""

import re
import socket
import sys
import tomllib
from contextlib import ExitStack

import pytest

from fakecluster import FakeCluster, builders
from fakecluster.cluster.components import switches
from fakecluster.kubelet.annotations import SETTINGS
from fakecluster.real.plane import control_plane
from fakecluster.runtime import loop
from fakecluster.scheduler.config import SchedulerConfig
from fakecluster.scheduler.framework import Args
from fakecluster.scheduler.plugins.registry import PLUGINS
from schedcore.files.reader import read_file, read_text
from schedcore.inventory import crds
from schedcore.predicates.registry import PREDICATES
from tests.support.commands import ROOT, read_until, run, running
from tests.support.objects import IP, NETWORK, node, pod
from tests.support.rest import Rest, eventually

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md")), ROOT / "examples/README.md"]
EXAMPLES = ROOT / "examples"


def blocks(language):
    return [block for page in PAGES for block in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)]


def test_each_block_is_an_example_file_or_runs(monkeypatch):
    monkeypatch.chdir(ROOT)
    files = {path.read_text() for pattern in ("*.py", "*.yaml") for path in EXAMPLES.rglob(pattern)}
    assert set(blocks("yaml")) <= files
    for block in set(blocks("python")) - files:
        assert "assert " in block
        exec(block, {})


@pytest.mark.parametrize("block", blocks("console"), ids=lambda block: block.split()[2])
def test_a_command_prints_what_the_docs_show(block):
    line, _, output = block.partition("\n")
    assert run(*line.split()[1:], cwd=ROOT).stdout == output


@pytest.mark.slow
def test_the_example_scenario():
    assert "1 passed" in run("conformance", "run", EXAMPLES / "scenarios").stdout


@pytest.mark.parametrize("target", ["fake", pytest.param("real", marks=pytest.mark.real)])
@pytest.mark.slow
def test_the_extender_command_under_the_example_configuration(target):
    with ExitStack() as stack, socket.socket() as reservation:
        reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reservation.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reservation.getsockname()[1]}"
        text = (EXAMPLES / "scheduler-config.yaml").read_text().replace("127.0.0.1:8897", address)
        if target == "fake":
            kubeconfig = stack.enter_context(FakeCluster(scheduler_config=text)).kubeconfig
        else:
            plane = control_plane(scheduler_config=read_text(text, "example")[0].value)
            kubeconfig = loop.run(plane.__aenter__()).kubeconfig
            stack.callback(lambda: loop.run(plane.__aexit__(None, None, None)))
        kube = stack.enter_context(Rest(kubeconfig))
        kube.create(*(document.value for document in read_file(crds.PATH)))
        for document in read_file(EXAMPLES / "inventory.yaml"):
            eventually(lambda obj=document.value: kube.post(obj).code == 201)
        kube.create(node("node-1"), node("node-2"))
        if sys.platform != "linux":  # Linux lets the extender listen while we keep others off the port.
            reservation.close()
        process = stack.enter_context(running("schedcore", "extender", "--kubeconfig", kubeconfig, "--listen", address))
        read_until(process, "listening")
        web = kube.create(pod(annotations={NETWORK: "net-3f1c"}, tolerations=[{"operator": "Exists"}]))
        assert eventually(lambda: kube.get(web)["spec"]["nodeName"]) == "node-1"
        assert kube.get(web)["metadata"]["annotations"][IP] == "192.0.2.11"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!https://)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], file


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


def test_a_pending_pod_says_what_the_troubleshooting_page_quotes():
    section = (ROOT / "docs/troubleshooting.md").read_text().split("## A pod stays pending")[1].split("\n## ")[0]
    quotes = re.findall(r"^\| `(.*?)` \|", section, re.M)
    app = {"name": "app", "image": "web", "envFrom": [{"secretRef": {"name": "web-tls"}}]}
    with FakeCluster(frozen_clock=True) as cluster:
        cluster.apply(builders.pod("first"))
        cluster.add_nodes(2)
        cluster.patch("node", "node-2", {"spec": {"taints": [{"key": "busy", "effect": "NoSchedule"}]}})
        cluster.apply(
            [
                builders.pod("large", requests={"cpu": "8"}),
                builders.pod("choosy", nodeSelector={"disk": "ssd"}),
                builders.pod("no-claim", claims=["data"]),
                builders.claim("classless", storage_class=None),
                builders.pod("no-class", claims=["classless"]),
                builders.storage_class("static", provisioner="kubernetes.io/no-provisioner"),
                builders.claim("static", storage_class="static"),
                builders.pod("no-volume", claims=["static"]),
                builders.pod("no-secret", containers=[app]),
                builders.pod("gated", schedulingGates=[{"name": "example.com/gate"}]),
                builders.pod("device", resourceClaims=[{"name": "gpu", "resourceClaimName": "gpu"}]),
            ]
        )
        cluster.settle()
        conditions = [each for obj in cluster.list("pods") for each in obj["status"]["conditions"]]
        said = "\n".join(each.get("message", "") for each in [*cluster.list("events"), *conditions])
    assert quotes
    assert [quote for quote in quotes if quote not in said] == []


def test_every_switch_and_rule_is_documented():
    for page, names in {
        "controllers": switches(SchedulerConfig()),
        "kubelet": SETTINGS,
        "scheduler": [name for name, plugin in PLUGINS.items() if plugin.args is not Args],
        "schedcore": PREDICATES,
    }.items():
        text = (ROOT / f"docs/{page}.md").read_text()
        assert [name for name in names if f"`{name}`" not in text] == []


def test_the_architecture_page_shows_the_import_contracts():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    text = (ROOT / "docs/architecture.md").read_text()
    for contract in (each for each in contracts if each.get("exhaustive")):
        table = text.partition(f"| `{contract['containers'][0]}` | |\n|---|---|\n")[2].partition("\n\n")[0]
        rows = [" | ".join(re.findall("`(.*?)`", row.split("|")[1])) for row in table.splitlines()]
        assert rows == contract["layers"]
