import json

import pytest

from schedcore.extender import service
from schedcore.inventory.settings import Settings
from tests.schedcore.extender.harness import WANTS, extender
from tests.support.objects import IP, claim, host, node, pod


async def test_nodes_are_echoed_byte_for_byte(cluster):
    odd = '{"metadata":{"name":"a"},  "future":1.0}'
    body = f'{{"Pod":{json.dumps(pod(annotations=WANTS))},"Nodes":{{"items":[{odd},{json.dumps(node("b"))}]}}}}'
    async with extender(cluster) as running:
        _, text = await running.call("/k8s/predicates", body.encode())
    assert f'"items":[{odd}]' in text
    assert json.loads(text) | {"Nodes": None} == {
        "Nodes": None,
        "NodeNames": None,
        "FailedNodes": {},
        "FailedAndUnresolvableNodes": {"b": "Network is empty"},
        "Error": "",
    }


@pytest.mark.parametrize("spell", [str, str.lower])
async def test_names_in_either_spelling(cluster, spell):
    request = {spell("Pod"): pod(annotations=WANTS), spell("Nodes"): None, spell("NodeNames"): ["b", "a"]}
    async with extender(cluster) as running:
        reply = await running.post("predicates", request)
        assert await running.post("priorities", request) == [{"Host": "b", "Score": 0}, {"Host": "a", "Score": 10}]
    assert (reply["NodeNames"], reply["Nodes"]) == (["a"], None)


@pytest.mark.parametrize(
    ("body", "error"),
    [
        (b"{", "cannot decode the request"),
        pytest.param(b'{"Pod":' + b"[" * 100_000, "cannot decode the request", id="deep"),
        ({"Pod": None, "NodeNames": ["a"]}, "the request has no Pod"),
        ({"Pod": pod()}, "the request has neither Nodes nor NodeNames"),
        ({"Pod": pod(), "NodeNames": [1]}, "cannot decode NodeNames"),
        ({"Pod": pod(), "Nodes": {"items": [{}]}}, "a node has no metadata.name"),
        ({"Pod": pod(volumes=["x"]), "NodeNames": ["a"]}, "the pod or a node is malformed"),
    ],
)
@pytest.mark.slow
async def test_bad_requests(cluster, body, error):
    async with extender(cluster) as running:
        reply = await running.post("predicates", body)
        assert list(reply) == ["Error"]
        assert reply["Error"].startswith(error)
        status, text = await running.call("/k8s/priorities", body)
        assert (status, "Decode json body" in text) == (400, True)
        assert (await running.post("predicates", {"Pod": pod(), "NodeNames": ["a"]}))["NodeNames"] == ["a"]


async def test_an_oversized_request(cluster, monkeypatch):
    monkeypatch.setattr(service, "MAX_BODY_BYTES", 10)
    async with extender(cluster) as running:
        assert (await running.call("/k8s/predicates", {"Pod": pod()}))[0] == 413


async def test_a_malformed_host_fails_only_its_own_node(cluster):
    cluster.apply(host("b", networks=["net"], storage="1e9999999"))
    async with extender(cluster) as running:
        reply = await running.post("predicates", {"Pod": pod(annotations=WANTS), "NodeNames": ["a", "b"]})
    assert reply["NodeNames"] == ["a"]
    assert "1e9999999" in reply["FailedAndUnresolvableNodes"]["b"]


async def test_a_malformed_address_is_each_nodes_reason(cluster):
    async with extender(cluster) as running:
        reply = await running.post("predicates", {"Pod": pod(annotations={IP: "192.0.2.300"}), "NodeNames": ["a"]})
    assert reply["FailedAndUnresolvableNodes"]["a"].startswith("invalid ip address 192.0.2.300")


@pytest.mark.parametrize(("scoring", "scores"), [("spread", [9, 4]), ("pack", [1, 6])])
async def test_scores_spread_or_pack(cluster, scoring, scores):
    cluster.apply([host("a", storage="60Gi"), host("b", storage="10Gi"), claim(size="6Gi")])
    async with extender(cluster, settings=Settings(scoring=scoring)) as running:
        reply = await running.post("priorities", {"Pod": pod(claims=["data"]), "NodeNames": ["a", "b"]})
    assert [each["Score"] for each in reply] == scores


@pytest.mark.parametrize("spell", [str, str.lower])
@pytest.mark.parametrize("key", ["NodeNameToVictims", "NodeNameToMetaVictims"])
async def test_preemption_keeps_the_nodes_whose_victims_free_an_address(cluster, key, spell):
    cluster.apply([host("b", networks=["net"]), pod("holder", annotations={IP: "192.0.2.1"}, nodeName="a")])
    cluster.apply(pod("bystander", nodeName="b"))
    holder, bystander = cluster.get("pod", "holder"), cluster.get("pod", "bystander")

    def victims(victim):
        listed = {spell("UID"): victim["metadata"]["uid"]} if "Meta" in key else victim
        return {spell("Pods"): [listed], spell("NumPDBViolations"): 1}

    preemptor = pod(annotations={IP: "192.0.2.1"})
    request = {spell("Pod"): preemptor, spell(key): {"a": victims(holder), "b": victims(bystander)}}
    async with extender(cluster) as running:
        reply = await running.post("preempt", request)
    assert reply == {
        "NodeNameToMetaVictims": {"a": {"Pods": [{"UID": holder["metadata"]["uid"]}], "NumPDBViolations": 1}}
    }


@pytest.mark.parametrize(
    ("body", "error"),
    [
        (b"{", "cannot decode the request"),
        ({"Pod": None, "NodeNameToVictims": {}}, "the request has no Pod"),
        ({"Pod": pod()}, "neither NodeNameToVictims nor NodeNameToMetaVictims"),
        ({"Pod": pod(), "NodeNameToMetaVictims": {"a": {"Pods": [{}]}}}, "a victim has no UID"),
    ],
)
async def test_bad_preempt_requests(cluster, body, error):
    async with extender(cluster) as running:
        status, text = await running.call("/k8s/preempt", body)
    assert status == 400
    assert error in json.loads(text)["Error"]


async def test_judging_makes_no_api_call(cluster):
    cluster.apply(claim())
    request = {"Pod": pod(annotations=WANTS, claims=["data"]), "NodeNames": [f"node-{i}" for i in range(50)]}
    async with extender(cluster, election=None) as running:
        calls = []
        running.api.meddle = lambda method, path, send: calls.append(path) or send()
        assert len((await running.post("predicates", request))["FailedAndUnresolvableNodes"]) == 50
        assert len(await running.post("priorities", request)) == 50
    assert calls == []
