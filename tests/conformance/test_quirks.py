"""Each cured fault, of the original systems or of schedcore, is put back in, and a scenario must catch it."""

import inspect
import textwrap

import pytest

from conformance.runner.failures import ScenarioFailure
from conformance.scenario.selection import select
from schedcore.descheduler import shares
from schedcore.descheduler.sweep import Descheduler
from schedcore.extender.requests import Offer, Refusal
from schedcore.extender.verbs import Verbs
from schedcore.inventory import address_space, networks, pools, topology
from schedcore.inventory.addresses import AddressBook
from schedcore.inventory.storage import StorageBook
from schedcore.predicates import host_ports, host_status, local_volume, resource_fit
from schedcore.predicates.network import Wish
from schedcore.state import ClusterState

pytestmark = pytest.mark.slow
QUIRKS = {
    "a claim that names a volume costs nothing": (
        "pvc-sizing/dangling-volume",
        (
            StorageBook._lacks_local_volume,
            "self.volume_of(claim)",
            "(self.volume_of(claim) or volumes.volume_name_of(claim))",
        ),
    ),
    "a missing claim switches the check off": (
        "pvc-sizing/missing-claim",
        (local_volume.prepare, "broken(str(missing))", "FITS"),
    ),
    "ephemeral claims are not seen": (
        "pvc-sizing/ephemeral-claim",
        (StorageBook.pending_claims, "if self._lacks", "if not template and self._lacks"),
    ),
    "one claim is charged twice": (
        "pvc-sizing/same-claim-twice",
        (local_volume.prepare, "s(claims.values())", "s([*claims.values()] * len(pod['spec']['volumes']))"),
    ),
    "a full host refuses the pod whose data it holds": (
        "pvc-sizing/full-host-keeps-its-pod",
        (local_volume.prepare, "pending_claims(pod)", "pending_claims(pod) or {None: {}}"),
    ),
    "an exact fit passes although the request was rounded down": (
        "pvc-sizing/exact-fit",
        (pools.shortage, "MIB <= sum(sizes)", "MIB < sum(sizes)"),
    ),
    "pools are summed": (
        "pvc-sizing/volume-in-one-pool",
        (pools.shortage, "len(room.pools) > 1", "False"),
    ),
    "all the claims of a pod must fit in one pool": (
        "pvc-sizing/pools-add-up",
        (pools.shortage, "(room, sizes) if", "(room, (sum(sizes),)) if"),
    ),
    "each claim is tried against the pools alone": (
        "pvc-sizing/claims-are-packed",
        (pools.shortage, "(room, sizes) if", "(room, sizes[-1:]) if"),
    ),
    "earlier volumes are taken from the sum alone": (
        "pvc-sizing/earlier-volumes-are-packed",
        (pools.shortage, "(room, sizes) if", "(Room(room.pools), sizes) if"),
    ),
    "the pool that a volume names is ignored": (
        "pvc-sizing/earlier-volumes-are-packed",
        (StorageBook.room, "name in names", "False"),
    ),
    "a zonal disk is charged to the hosts of its zone": (
        "pvc-sizing/network-disk",
        (topology._pins, " and not _WIDER_THAN_A_HOST.search(each.key)", ""),
    ),
    "a claim is charged besides the free volume that it gets": (
        "pvc-sizing/static-volume",
        (StorageBook._take, "if _marks(claim)", "if True"),
    ),
    "a volume that is about to grow counts at its old size": (
        "pvc-sizing/growing-volume",
        (StorageBook._size_of, "if is_refused", "if True"),
    ),
    "a volume takes no room once its claim is gone": (
        "pvc-sizing/retained-volume",
        (StorageBook._size_of, "return capacity\n", "return 0\n"),
    ),
    "a claim with no class is local whatever the default class": (
        "pvc-sizing/default-class",
        (StorageBook._class_of, "self._default_class", "None"),
    ),
    "overlapping networks of one host give an address twice": (
        "network-ip/overlapping-networks",
        (address_space.join_overlapping, "in hosts:", "in ():"),
    ),
    "only the networks of one host are joined": (
        "network-ip/overlap-through-a-third-network",
        (address_space.join_overlapping, "in hosts:", "in list(hosts)[:1]:"),
    ),
    "overlapping networks are one although they share no host": (
        "network-ip/same-range-twice",
        (address_space.join_overlapping, "in hosts:", "in [networks]:"),
    ),
    "the address of a waiting pod goes to a pod that asks for any": (
        "network-ip/address-of-a-waiting-pod",
        (ClusterState._observe_pod, "pods.awaits_node(new)", "False"),
    ),
    "a StatefulSet loses its address while its pod is gone": (
        "network-ip/address-of-a-stateful-set",
        (ClusterState.observe, '{key}", template', '{key}", None'),
    ),
    "a pod on the host's network takes an address": (
        "network-ip/host-network-pod",
        (AddressBook._record, " and not pods.uses_host_network(pod)", ""),
    ),
    "a holder's address counts only in its usual spelling": (
        "network-ip/holder-spelling",
        (networks.numbers_in, '_LEADING_ZEROS.sub("", _SUFFIX.sub("", word))', "text"),
    ),
    "a pod holds nothing once its network is gone": (
        "network-ip/network-renamed",
        (AddressBook._count, "if self._spaces:", "if self._spaces and record.network in self._by_name_or_id:"),
    ),
    "name and address may be met by different networks": (
        "network-ip/one-network-for-both",
        (Wish._by_address, "if address not in network:", "if address not in network and not self.network:"),
    ),
    "an address that is in use is offered": (
        "network-ip/address-in-use",
        (Wish._by_address, "pool.is_taken(address)", "False"),
    ),
    "a reserved address is offered": (
        "network-ip/reserved-address",
        (
            Wish._by_address,
            "if pool.is_reserved(address):",
            "if pool.is_reserved(address):\n        return pool\n    if False:",
        ),
    ),
    "an octet may be past 255": (
        "network-ip/strict-address",
        (
            networks.parse_address,
            "ipaddress.ip_address(text)",
            "ipaddress.ip_address(sum(int(p) << 8 * i for i, p in enumerate(reversed(text.split('.')))))",
        ),
    ),
    "an unrelated full network is blamed": (
        "network-ip/full-network-not-blamed",
        (
            Wish._by_name,
            "if self.network and not",
            "if self.network and network.span.size > len(network.reserved) and not",
        ),
    ),
    "names alone cannot be served": (
        "extender-protocol/node-names",
        (Offer.decode.__func__, "cls(pod, names, None)", "cls(pod, list(message.sent_nodes()), None)"),
    ),
    "a refused node is in neither list": (
        "network-ip/order-of-nodes",
        (Offer.filter_reply, "if not is_curable", "if False"),
    ),
    "every refusal looks curable by preemption": (
        "network-ip/preemption-cannot-help",
        (Refusal.of.__func__, "verdict.outcome is Outcome.UNFIT", "True"),
    ),
    "an offline host passes": (
        "network-ip/host-offline-or-in-maintenance",
        (host_status.prepare, "not host.online", "False"),
    ),
    "a host in maintenance passes": (
        "network-ip/host-offline-or-in-maintenance",
        (host_status.prepare, "if host.maintenance", "if False"),
    ),
    "a resource that is not requested is checked": (
        "node-fit/only-requested-resources",
        (resource_fit.prepare, "for name in _REPORTED_FIRST if name in requests]", "for name in _REPORTED_FIRST]"),
    ),
    "TCP and UDP on one port clash": (
        "node-fit/host-port-protocols",
        (host_ports._clash, "(second.protocol, second.number)", "(first.protocol, second.number)"),
    ),
    "the event's clauses run together": (
        "replica-eviction/stuck-replicas",
        (shares.summary, "Binding has been descheduled{clauses}, {", "{clauses}Binding has been descheduled, {"),
    ),
    "one estimator's failure discards the other answers": (
        "replica-eviction/estimator-fails",
        (
            Descheduler._decide,
            "except EstimateError as error:",
            "except EstimateError as error:\n        raise ValueError",
        ),
    ),
    "a share of 0 is asked about for ever": (
        "replica-eviction/empty-share",
        (shares.Share.is_short.fget, "(self.ready or 0)", "(-1 if self.ready is None else self.ready)"),
    ),
    "a ready count that is no number breaks the binding": (
        "replica-eviction/ready-not-a-number",
        (shares.shares_of, "value if type(value) is int and value >= 0 else None", "value and int(value)"),
    ),
    "scores go up to 100": ("extender-protocol/scores-in-range", (Verbs.prioritize, '"Score": ', '"Score": 90 + 1 + ')),
    "nodes come back without their labels": (
        "extender-protocol/nodes-unaltered",
        (Offer.filter_reply, "sent[name][1]", "{**decode(sent[name][1], dict, ''), 'metadata': {'name': name}}"),
    ),
    "the answer is about every node of the cluster": (
        "extender-protocol/node-names",
        (Verbs.filter, "__contains__, offer.names", "__contains__, self._state.nodes"),
    ),
}


def mutate(monkeypatch, function, old, new):
    source = textwrap.dedent(inspect.getsource(function))
    assert source.count(old) == 1
    definitions = {}
    exec(
        source[source.index("async def " if "async def " in source else "def ") :].replace(old, new),
        function.__globals__,
        definitions,
    )
    monkeypatch.setattr(function, "__code__", definitions[function.__name__].__code__)


@pytest.mark.parametrize("quirk", QUIRKS)
def test_a_quirk_is_caught(session, monkeypatch, quirk):
    name, mutation = QUIRKS[quirk]
    mutate(monkeypatch, *mutation)
    with pytest.raises(ScenarioFailure):
        session.run(select([name])[0])


@pytest.mark.parametrize("quirk", QUIRKS)
def test_the_rewriting_alone_changes_nothing(session, monkeypatch, quirk):
    name, (function, old, _) = QUIRKS[quirk]
    mutate(monkeypatch, function, old, old)
    session.run(select([name])[0])
