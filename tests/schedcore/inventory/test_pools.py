"""Packing volumes into pools: the rule against brute force, and the fake's provisioner against both."""

import itertools
import random

import pytest

from fakecluster.controllers import host_storage
from schedcore.inventory import pools
from schedcore.inventory.pools import Room, shortage
from schedcore.model.quantity import MIB
from tests.support.objects import host, volume

GIB = 1024 * MIB


def packs(capacities, old, new, holds):
    """Tries every assignment of volumes to pools."""

    def load(sizes, places, pool):
        return [size for size, place in zip(sizes, places, strict=True) if place == pool]

    return any(
        all(
            holds(capacity - sum(load(old, places[: len(old)], pool)), load(new, places[len(old) :], pool))
            for pool, capacity in enumerate(capacities)
        )
        for places in itertools.product(range(len(capacities)), repeat=len(old) + len(new))
    )


def strictly(free, new):
    return free // MIB > sum(new) // MIB if new else free >= 0


def to_the_byte(free, new):
    return free >= sum(new)


def provisions(capacities, old, size):
    described = host(storages=[{"capacity": capacity} for capacity in capacities])
    return host_storage.has_room(described, [volume(size=each) for each in old], size)


def small_case(rng):
    capacities = [rng.randint(4, 12) * MIB for _ in range(rng.randint(2, 3))]
    old, new = ([rng.randint(2, 28) * MIB // 4 for _ in range(rng.randint(least, 3))] for least in (0, 1))
    return capacities, old, new


@pytest.mark.parametrize("seed", range(4))
def test_rule_and_provisioner_are_exact(seed):
    rng, outcomes = random.Random(seed), set()
    for capacities, old, new in (small_case(rng) for _ in range(80)):
        if packs(capacities, old, [], to_the_byte):
            has_total = strictly(sum(capacities) - sum(old), new)
            fits = shortage(Room.of(capacities, old, []), tuple(new)) is None
            assert fits == (has_total and packs(capacities, old, new, strictly))
            assert provisions(capacities, old, new[0]) == packs(capacities, old, new[:1], to_the_byte)
            outcomes.add((has_total, fits))
    assert len(outcomes) == 3


@pytest.mark.parametrize("seed", range(4))
def test_claims_that_have_passed_are_provisioned_in_any_order(seed):
    rng, passed = random.Random(seed), 0
    for capacities, old, new in (small_case(rng) for _ in range(150)):
        marked = [rng.randint(1, 3) * MIB for _ in range(rng.randrange(2))]
        if shortage(Room.of(capacities, old, marked), tuple(new)) is None:
            passed += 1
            for order in itertools.permutations(marked + new):
                assert all(provisions(capacities, [*old, *order[:made]], size) for made, size in enumerate(order))
    assert passed > 20


@pytest.mark.parametrize("seed", range(20))
def test_a_host_with_many_volumes_can_be_filled_up(seed):
    """The pools are cut to the volumes, with a GiB to spare in each, so an arrangement is known to exist."""
    rng = random.Random(seed)
    contents = [rng.choices([1, 2, 5, 8, 10, 20, 50, 100], k=25) for _ in range(rng.randint(2, 4))]
    sizes = [size * GIB for content in contents for size in content]
    rng.shuffle(sizes)
    assert shortage(Room.of([(sum(each) + 1) * GIB for each in contents], sizes[5:], []), tuple(sizes[:5])) is None


@pytest.mark.parametrize(
    ("capacities", "old", "new", "free"),
    [
        pytest.param([60, 60], [], [60], 60, id="strict in each pool"),
        pytest.param([60, 60], [60], [59], None, id="a pool may be full of earlier volumes"),
        pytest.param([70, 70], [], [40, 40, 40], 70, id="each would fit alone"),
        pytest.param([-10, 30, 30], [], [29, 20], None, id="an overfull pool holds nothing"),
        pytest.param([60, 60], [100], [19], None, id="a volume that fits nowhere runs over"),
        pytest.param([60, 60, 60], [100], [70], 60, id="and joins no pools"),
        pytest.param([100] * 8, [], [1] * 792, None, id="many claims"),
        pytest.param([100] * 8, [], [3] * 265, 100, id="one claim too many"),
    ],
)
def test_the_free_figure(capacities, old, new, free):
    capacities, old, new = ([size * MIB for size in sizes] for sizes in (capacities, old, new))
    assert shortage(Room.of(capacities, old, []), tuple(new)) == free


def test_a_search_that_cannot_finish_refuses(monkeypatch):
    """Only all the bytes of both pools would do, and their sizes are odd while each volume's is even."""
    monkeypatch.setattr(pools, "_MOST_STEPS", 500)
    rng = random.Random(0)
    sizes = [2 * rng.randrange(GIB) for _ in range(200)]
    half = sum(sizes) // 2 | 1
    assert shortage(Room.of([half, sum(sizes) - half, 2 * MIB], sizes, []), (MIB,)) is not None
