"""The cases that the golden scenarios cannot reach, or do not cover."""

import pytest

from schedcore.errors import InputError
from schedcore.inventory.settings import Settings
from schedcore.predicates import registry
from schedcore.predicates.verdict import Outcome, chain
from tests.support.objects import IP, NETWORK, claim, host, network, node, pod, state_of, volume


def judge(name, subject, *objects, settings=None):
    state = state_of(*objects, settings=settings)
    return chain(registry.select([name]), subject, state)(state.node("a"))


def resident(name="resident", requests=None, phase="Running", **fields):
    return pod(name, requests, nodeName="a", **fields) | {"status": {"phase": phase}}


@pytest.mark.parametrize(
    ("requests", "residents", "outcome", "reason"),
    [
        ({"cpu": 1}, [resident(requests={"cpu": 1})], Outcome.FITS, ""),
        ({"cpu": "1001m"}, [resident(requests={"cpu": 1})], Outcome.UNFIT, "Insufficient cpu"),
        ({"cpu": 2}, [resident(requests={"cpu": 2}, phase="Succeeded")], Outcome.FITS, ""),
        ({"memory": "1Gi", "cpu": 0}, [resident(requests={"cpu": 3})], Outcome.FITS, ""),
        (None, [resident("one"), resident("two")], Outcome.UNFIT, "Too many pods"),
        ({"nvidia.com/gpu": 1}, [], Outcome.UNRESOLVABLE, "Insufficient nvidia.com/gpu"),
        (
            {"memory": "9Gi", "cpu": 3},
            [resident("one"), resident("two")],
            Outcome.UNRESOLVABLE,
            "Too many pods, Insufficient cpu, Insufficient memory",
        ),
    ],
)
def test_resources(requests, residents, outcome, reason):
    verdict = judge("resources", pod(requests=requests), node("a", cpu=2, pods=2), *residents)
    assert (verdict.outcome, verdict.reason) == (outcome, reason)


def test_an_unknown_node_breaks_the_resource_check():
    verdict = judge("resources", pod())
    assert (verdict.outcome, verdict.reason) == (Outcome.BROKEN, "node not found")


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ({"storage": "1GB"}, "'1GB' is not a quantity"),
        ({"storage": "-1Gi"}, "must not be negative"),
        ({"storages": [{"capacity": "1Gi", "overcommit": 0}]}, "spec.storages[0].overcommit"),
        ({"enabled": "no"}, "spec.enabled"),
    ],
)
def test_a_malformed_host(spec, cause):
    reason = judge("host-status", pod(), host(**spec)).reason
    assert reason.startswith("Host a is malformed: ")
    assert cause in reason


@pytest.mark.parametrize(
    "spec",
    [
        {"cidr": "192.0.2.0/33"},
        {"cidr": "192.0.2.0/24", "startIP": "192.0.2.1"},
        {"startIP": "192.0.2.1", "endIP": "2001:db8::1"},
        {"cidr": "192.0.2.0/24", "reservedIPs": ["192.0.2"]},
    ],
)
def test_a_malformed_network(spec):
    verdict = judge("network", pod(annotations={NETWORK: "net"}), host(networks=["net"]), network(**spec))
    assert verdict.reason.startswith("Network net is malformed: ")


@pytest.mark.parametrize("text", [" 192.0.2.1", "192.0.2.01", "192.0.2.-1", "192.0.2.1/32", "2001:db8::1%eth0", "..."])
def test_addresses_are_read_strictly(text):
    verdict = judge("network", pod(annotations={IP: text}), host(networks=["net"]), network())
    assert verdict.reason.startswith(f"invalid ip address {text}")


ONE_ADDRESS = host(networks=["net"]), network(id="net-1", cidr="192.0.2.7/32", reservedIPs=["203.0.113.1"])


@pytest.mark.parametrize(
    ("holder", "fits"),
    [
        pytest.param(resident(annotations={IP: "192.0.2.7"}), False, id="by address"),
        pytest.param(resident(annotations={NETWORK: "net-1"}), False, id="by id, with no address yet"),
        pytest.param(
            resident(annotations={IP: "192.0.2.7"}, metadata={"deletionTimestamp": "x"}), False, id="deleting"
        ),
        pytest.param(resident(annotations={IP: "192.0.2.7"}, phase="Failed"), True, id="failed"),
        pytest.param(resident(annotations={IP: "192.0.2.7", NETWORK: "other"}), False, id="by an unknown name"),
        pytest.param(resident(annotations={IP: "nonsense"}), True, id="malformed"),
    ],
)
def test_who_holds_an_address(holder, fits):
    for annotations in ({NETWORK: "net"}, {IP: "192.0.2.7"}):
        assert judge("network", pod(annotations=annotations), *ONE_ADDRESS, holder).fits is fits


def free_mib(*objects, **host_spec):
    reason = judge("local-volume", pod(claims=["huge"]), claim("huge", "1Pi"), host(**host_spec), *objects).reason
    return int(reason.split("/")[1].split()[0])


def test_overcommit_is_exact():
    assert free_mib(storages=[{"capacity": "100Mi", "overcommit": 1.15}]) == 115


def test_a_volume_is_found_by_any_label_of_its_node():
    labelled = node("a", labels={"kubernetes.io/hostname": "a.example", "rack": "1"})
    volumes = volume("x", "1Mi", on="a.example"), volume("y", "2Mi", on="1", key="rack"), volume("z", "4Mi", on="a")
    assert free_mib(labelled, *volumes, storage="10Mi") == 7


def test_a_volume_that_is_made_but_not_yet_bound_counts_once():
    marked = claim(size="4Mi", metadata={"uid": "1", "annotations": {"volume.kubernetes.io/selected-node": "a"}})

    def made_for(uid):
        return volume(size="4Mi", on="a", claimRef={"namespace": "default", "name": "data", "uid": uid})

    assert free_mib(marked, made_for("1"), storage="10Mi") == 6
    assert free_mib(marked, made_for("an earlier claim"), storage="10Mi") == 2


def test_the_names_are_settings():
    settings = Settings(network_annotation="example.com/net", storage_class="fast")
    assert judge("network", pod(annotations={NETWORK: "x"}), host(), settings=settings).fits
    assert not judge("network", pod(annotations={"example.com/net": "x"}), host(), settings=settings).fits
    assert judge("local-volume", pod(claims=["data"]), host(), claim(), settings=settings).fits
    assert not judge("local-volume", pod(claims=["data"]), host(), claim(storage_class="fast"), settings=settings).fits


def test_an_unknown_predicate():
    with pytest.raises(InputError, match="unknown predicate 'nework'; choose from host-status, network"):
        registry.select(["nework"])
