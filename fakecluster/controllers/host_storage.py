"""The provisioner's own reckoning of a host's local storage.

It shares no code with the `local-volume` rule, so that it can judge a subject whose rule is wrong.
"""

from collections.abc import Iterable, Sequence
from decimal import Decimal

from schedcore.inventory.settings import Settings
from schedcore.model import quantity, volumes
from schedcore.model.nodes import HOSTNAME
from schedcore.model.objects import Obj, annotations_of, dig
from schedcore.model.quantity import MIB

_POOL = "schedcore.dev/pool"
_NAMES = {HOSTNAME, "metadata.name"}
_HOST_WORDS = {"host", "hostname", "hostid", "node", "nodename", "nodeid"}
_PLATFORM = ("kubernetes.io/os", "kubernetes.io/arch", "kubernetes.io/instance-type")
_MOST_ARRANGEMENTS = 2000


def host_labels(volume: Obj) -> list[str]:
    """Each `key=value` that ties a local volume to a host. There is none for a network disk or for another class."""
    spec, storage_class = volume["spec"], volumes.class_of(volume)
    is_folder = "hostPath" in spec or "local" in spec
    if not (is_folder or "csi" in spec or "flexVolume" in spec):
        return []
    ties: set[tuple[str, str]] = set()
    for term in dig(spec, "nodeAffinity", "required", "nodeSelectorTerms") or ():
        rules = [*term.get("matchExpressions", ()), *term.get("matchFields", ())]
        pairs = {(rule["key"], value) for rule in rules if rule["operator"] == "In" for value in rule["values"]}
        ties |= {pair for pair in pairs if pair[0] in _NAMES} or {pair for pair in pairs if _is_narrow(pair[0])}
    on_one_host = len(ties) == 1 and all(key in _NAMES or _last_word(key) in _HOST_WORDS for key, _ in ties)
    is_local = storage_class == Settings.storage_class if storage_class else is_folder or on_one_host
    return [f"{key}={value}" for key, value in ties] if is_local else []


def _last_word(key: str) -> str:
    return "".join(filter(str.isalnum, key.replace("/", ".").rpartition(".")[2].lower()))


def _is_narrow(key: str) -> bool:
    name = key.rpartition("/")[2].lower()
    return not ("zone" in name or "region" in name or key.endswith(_PLATFORM))


def has_room(host: Obj, existing: Iterable[Obj], size: int) -> bool:
    """Whether one more volume fits beside those on the host. A malformed host has no room.

    Volumes that do not name their pool may be in any. So the answer is the same in whatever order claims come.
    """
    try:
        storages = [each for each in dig(host, "spec", "storages") or () if each.get("type", "local") == "local"]
        pools = list(map(_usable_bytes, storages))
    except ValueError:
        return False
    names, loose = [each.get("name") for each in storages], []
    for volume in existing:
        if (name := annotations_of(volume).get(_POOL)) and name in names:
            pools[names.index(name)] -= volumes.capacity_bytes(volume)
        else:
            loose.append(volumes.capacity_bytes(volume))
    if sum(loose) + size > sum(pools) or size > max(pools, default=0):
        return False
    # If the volumes that exist fit in no arrangement, the pools are not as declared, and only the totals can tell.
    return _can_hold(pools, [*loose, size]) is not False or not _can_hold(pools, loose)


def has_room_to_grow(host: Obj, others: Sequence[Obj], volume: Obj, size: int) -> bool:
    """Whether a volume fits at a new size. One that names its pool must fit there."""
    pool = annotations_of(volume).get(_POOL)
    if own := [each for each in dig(host, "spec", "storages") or () if pool and each.get("name") == pool]:
        neighbours = [each for each in others if annotations_of(each).get(_POOL) == pool]
        if not has_room({"spec": {"storages": own}}, neighbours, size):
            return False
    return has_room(host, others, size)


def _usable_bytes(storage: Obj) -> int:
    capacity, used = quantity.units(storage["capacity"]), quantity.units(storage.get("used", 0))
    if capacity < 0 or used < 0:
        raise ValueError("a size is negative")
    return int(capacity // MIB * Decimal(str(storage.get("overcommit", 1)))) * MIB - used


def _can_hold(pools: Sequence[int], sizes: Sequence[int]) -> bool | None:
    """None if there are too many arrangements to tell. The provisioner refuses only what cannot fit."""
    if sum(sizes) + (len(pools) - 1) * max(sizes, default=0) <= sum(pools):
        return True  # Filling one pool after another wastes less than one volume in each.
    arrangements = {tuple(sorted(pools))}
    for size in sorted(sizes, reverse=True):
        arrangements = {
            tuple(sorted((*free[:place], free[place] - size, *free[place + 1 :])))
            for free in arrangements
            for place in range(len(free))
            if free[place] >= size
        }
        if len(arrangements) > _MOST_ARRANGEMENTS:
            return None
    return bool(arrangements)
