"""Who holds an address, and in which networks that counts."""

import cProfile
import itertools
import random

import pytest

from schedcore.model.resources import HOSTS, NETWORKS, PODS, STATEFUL_SETS
from schedcore.predicates.network import Wish
from schedcore.predicates.verdict import Verdict
from tests.support.objects import IP, NETWORK, host, network, pod, state_of
from tests.support.workloads import workload

SEVEN, EIGHT = "192.0.2.7", "192.0.2.8"


def span(name, first, last, **spec):
    return network(name, startIP=f"192.0.2.{first}", endIP=f"192.0.2.{last}", **spec)


def holder(annotations=None, on="a", status=None, name="holder", **fields):
    return pod(name, annotations=annotations, nodeName=on, **fields) | {"status": status or {}}


def offer(state, annotations, node="a", without=()):
    """The address that a new pod would get, or the reason why it gets none."""
    wish = Wish(pod("new", annotations=annotations), state)
    pool = wish.pool_on(state.node(node).with_pods(removed=state.residents(node, without)))
    return pool.reason if isinstance(pool, Verdict) else wish.ip or str(pool.lowest_free())


def state_with(*objects):
    return state_of(host("a", networks=["net"]), span("net", 7, 8, id="net-1"), *objects)


DELETING = {"deletionTimestamp": "2026-01-01T00:00:00Z"}
HOLDERS = {
    "plain": holder({IP: SEVEN}),
    "spaces": holder({IP: f" {SEVEN}\n", NETWORK: " net "}),
    "prefix length": holder({IP: f"{SEVEN}/24"}),
    "leading zeros": holder({IP: "192.000.02.007"}),
    "IPv4-mapped": holder({IP: f"::ffff:{SEVEN}"}),
    "IPv4-mapped, in hexadecimal": holder({IP: "::FFFF:C000:0207"}),
    "list": holder({IP: f"2001:db8::1, {SEVEN}"}),
    "JSON list": holder({IP: f'["{SEVEN}/24"]'}),
    "podIP": holder({NETWORK: "net-1"}, status={"podIP": SEVEN}),
    "podIP and no annotation": holder(status={"podIP": SEVEN}),
    "second of podIPs": holder(status={"podIPs": [{"ip": "2001:db8::1"}, {"ip": SEVEN}]}),
    "podIP that the annotation contradicts": holder({IP: "203.0.113.1"}, status={"podIP": SEVEN}),
    "annotation and podIP": holder({NETWORK: "net", IP: SEVEN}, status={"podIP": SEVEN}),
    "network that is gone": holder({NETWORK: "gone", IP: SEVEN}),
    "host that is gone": holder({IP: SEVEN}, on="gone"),
    "terminating": holder({IP: SEVEN}, metadata=DELETING),
    "unknown phase": holder({IP: SEVEN}, status={"phase": "Unknown"}),
    "mirror of a static pod": holder({IP: SEVEN, "kubernetes.io/config.mirror": "x"}),
}
BYSTANDERS = {
    "host network": holder({NETWORK: "net", IP: SEVEN}, status={"podIP": SEVEN}, hostNetwork=True),
    "host network, with no address": holder({NETWORK: "net"}, hostNetwork=True),
    "succeeded": holder({IP: SEVEN}, status={"phase": "Succeeded", "podIP": SEVEN}),
    "failed": holder({NETWORK: "net"}, status={"phase": "Failed"}),
    "waiting for any": holder({NETWORK: "net"}, on=""),
    "waiting and deleted": holder({IP: SEVEN}, on="", metadata=DELETING),
    "waiting on the host network": holder({IP: SEVEN}, on="", hostNetwork=True),
    "podIP on another host's network": holder(on="b", status={"podIP": SEVEN}),
    "no address at all": holder({IP: "192.0.2.263"}),
}


@pytest.mark.parametrize("kind", HOLDERS)
def test_a_holder_takes_exactly_its_address(kind):
    state = state_with(HOLDERS[kind])
    assert offer(state, {IP: SEVEN}) == f"Network net ip {SEVEN} is in use"
    assert offer(state, {NETWORK: "net"}) == EIGHT
    state.observe(PODS, HOLDERS[kind], None)
    assert offer(state, {NETWORK: "net"}) == SEVEN


@pytest.mark.parametrize("kind", BYSTANDERS)
def test_a_pod_that_takes_no_address_leaves_all_free(kind):
    state = state_with(BYSTANDERS[kind], holder({IP: EIGHT}, name="other"))
    assert offer(state, {NETWORK: "net"}) == SEVEN


def test_an_ipv6_address_is_held_in_any_spelling():
    spelt = holder({IP: "[2001:0DB8:0:0:0:0:0:0001%eth0]"})
    state = state_of(host("a", networks=["net"]), network(cidr="2001:db8::/64"), spelt)
    assert offer(state, {NETWORK: "net"}) == "2001:db8::2"


def test_a_victim_does_not_free_an_address_that_its_stateful_set_names():
    owner = workload("StatefulSet", annotations={IP: SEVEN})
    state = state_with(owner, holder({IP: SEVEN}, metadata={"uid": "1"}), holder({IP: EIGHT}, name="other"))
    assert offer(state, {NETWORK: "net"}, without=["1"]) == "Network net no free IPs"
    assert offer(state, {IP: SEVEN}, without=["1"]) == SEVEN
    state.observe(STATEFUL_SETS, owner, owner | {"metadata": owner["metadata"] | DELETING})
    assert offer(state, {NETWORK: "net"}, without=["1"]) == SEVEN


def test_a_pod_still_waits_for_its_address_after_a_bind_that_failed():
    state = state_with(holder({IP: SEVEN}, on=""))
    state.assume(holder({IP: SEVEN}))
    state.forget(holder({IP: SEVEN}))
    assert (offer(state, {NETWORK: "net"}), offer(state, {IP: SEVEN})) == (EIGHT, SEVEN)


def test_an_address_is_set_aside_only_in_the_space_of_the_network_that_is_named():
    state = state_with(span("apart", 7, 8), holder({NETWORK: "apart", IP: SEVEN}, on=""))
    assert offer(state, {NETWORK: "net"}) == SEVEN


def can_seat(ranges, free):
    """Whether each range can have a free number of its own."""
    choices = itertools.product(*([number for number in each if number in free] for each in ranges))
    return any(len(set(choice)) == len(choice) for choice in choices)


@pytest.mark.parametrize("seed", range(60))
def test_an_address_is_offered_exactly_if_the_pods_with_unknown_addresses_can_do_without_it(seed):
    rng = random.Random(seed)
    ranges = {"wide": range(1, 9), "low": range(1, 5), "high": range(5, 9), "pair": range(3, 5)}
    free = set(rng.sample(range(1, 9), 5))
    unknown = [name for name in rng.choices(list(ranges), k=3) if rng.random() < 0.9]
    while not can_seat([ranges[name] for name in unknown], free):
        unknown.pop()
    state = state_of(
        host("a", networks=list(ranges)),
        *(span(name, each[0], each[-1]) for name, each in ranges.items()),
        *(holder({IP: f"192.0.2.{number}"}, name=f"at-{number}") for number in set(range(1, 9)) - free),
        *(holder({NETWORK: name}, name=f"on-{index}") for index, name in enumerate(unknown)),
    )
    for name, numbers in ranges.items():
        spare = [n for n in numbers if n in free and can_seat([ranges[each] for each in unknown], free - {n})]
        offered = offer(state, {NETWORK: name})
        assert offered == f"192.0.2.{spare[0]}" if spare else f"Network {name} no free IPs" in offered


@pytest.mark.parametrize("seed", range(5))
def test_the_order_of_changes_makes_no_difference(seed):
    rng, kept, objects = random.Random(seed), state_of(), {}
    for step in range(200):
        node, name, number = rng.choice("ab"), rng.choice("xyz"), rng.randrange(1, 6)
        wish = dict(rng.sample([(NETWORK, name), (IP, f"192.0.2.{number}")], rng.randrange(3)))
        placed = holder(wish, rng.choice([node, ""]), {"podIP": "192.0.2.3"}, name, metadata={"uid": str(step)})
        resource, obj = rng.choice(
            [
                (HOSTS, host(node, networks=rng.sample("xyz", rng.randrange(4)))),
                (NETWORKS, span(name, number, rng.choice([2, 5]))),
                (STATEFUL_SETS, workload("StatefulSet", annotations=wish)),
                *2 * [(PODS, placed)],
            ]
        )
        key = resource, obj["metadata"]["name"]
        old = objects.pop(key, None)
        if not old or rng.random() < 0.8:
            objects[key] = obj
        kept.observe(resource, old, objects.get(key))
        if rng.random() < 0.4:
            fresh = state_of(*objects.values())
            for asked in ({IP: f"192.0.2.{number}"}, *({NETWORK: each} for each in "xyz")):
                assert offer(kept, asked, node) == offer(fresh, asked, node)


def test_the_work_for_one_pod_hardly_grows_with_the_addresses_that_are_held():
    def calls(count):
        holders = [holder({IP: f"2001:db8::{number:x}"}, name=f"p{number}") for number in range(1, count + 2)]
        state = state_of(host("a", networks=["net"]), network(cidr="2001:db8::/64"), *holders[:-1])
        offer(state, {NETWORK: "net"})
        with cProfile.Profile() as profile:
            state.observe(PODS, None, holders[-1])
            assert offer(state, {NETWORK: "net"}) == f"2001:db8::{count + 2:x}"
        return sum(entry.callcount for entry in profile.getstats())

    assert calls(2000) < 1.1 * calls(20)
