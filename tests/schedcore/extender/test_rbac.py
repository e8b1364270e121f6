"""The extender on the fake, with the rights that `schedcore manifests` prints and no others."""

from functools import cache
from pathlib import Path

import pytest
import urllib3
from click.testing import CliRunner

from schedcore.cli import main
from schedcore.files.reader import read_text
from schedcore.kube.client import HttpApi
from schedcore.kube.endpoint import Endpoint
from tests.schedcore.extender.harness import WANTS, addresses, extender, until
from tests.support.access import RBAC
from tests.support.commands import read_until, running
from tests.support.objects import pod
from tests.support.rest import eventually

OWN = "schedcore-extender"


@cache
def printed():
    return [each.value for each in read_text(CliRunner().invoke(main, ["manifests"]).stdout, "manifests")]


def denied(cluster):
    return [request for request in cluster.requests if request.code == 403]


async def binds(cluster, manifests):
    """Whether the extender binds a pod, with nothing denied on the way."""
    cluster.apply([*manifests, pod(annotations=WANTS)])
    with cluster.as_service_account("schedcore", "schedcore") as account:
        client = HttpApi(Endpoint.from_kubeconfig(Path(account.kubeconfig)))
        async with extender(cluster, synced=False, client=client) as service:
            await until(lambda: denied(cluster) or (not service.unready() and service._leadership.is_leader))
            return not denied(cluster) and await service.bind("web") == "" and not denied(cluster)


def without(rule, manifests):
    return [
        obj | {"rules": [each for each in obj["rules"] if each != rule]} if "rules" in obj else obj for obj in manifests
    ]


def own():
    """Without the roles of the scheduler, which shares the account and has some of the same rights."""
    return [obj for obj in printed() if not obj["apiVersion"].startswith(RBAC) or obj["metadata"]["name"] == OWN]


RULES = [rule for obj in own() for rule in obj.get("rules", ()) if rule["resources"] != ["events"]]
"""An event is written only when a preemption is put off."""


@pytest.mark.parametrize("manifests", [printed, own])
async def test_the_printed_rules_are_enough(cluster, manifests):
    assert await binds(cluster, manifests())
    assert addresses(cluster) == ["192.0.2.1"]
    assert {request.user for request in cluster.requests} == {"system:serviceaccount:schedcore:schedcore"}


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: f"{rule['verbs'][0]} {rule['resources'][0]}")
async def test_each_rule_is_needed(cluster, rule):
    assert not await binds(cluster, without(rule, own()))
    assert {request.resource.partition(".")[0] for request in denied(cluster)} <= set(rule["resources"])
    assert addresses(cluster) == []


async def test_the_schedulers_roles_do_not_make_up_for_the_inventory(cluster):
    assert not await binds(cluster, without(RULES[0], printed()))


@pytest.mark.slow
def test_the_command_finds_the_account_as_in_its_pod(cluster):
    cluster.apply([*printed(), pod(annotations=WANTS)])
    with (
        cluster.as_service_account("schedcore", "schedcore"),
        running("schedcore", "extender", "--listen=127.0.0.1:0") as process,
        urllib3.PoolManager() as http,
    ):
        bind = "http://" + read_until(process, r"listening on ([\d.:]+)")[1] + "/k8s/bind"
        request = {"PodName": "web", "PodNamespace": "default", "Node": "a"}
        eventually(lambda: http.request("POST", bind, json=request).json() == {"Error": ""})
    assert (addresses(cluster), denied(cluster)) == (["192.0.2.1"], [])
