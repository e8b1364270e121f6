"""Whether the local pools of a host can hold a pod's new volumes."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction

from conformance.invariants.objects import (
    HOSTNAME,
    OPEN,
    YES,
    Answer,
    Obj,
    View,
    amount,
    annotation,
    get,
    key,
    name,
    namespace,
)

LOCAL_CLASS = "csi-yunion"
MIB = 2**20
POOL, SELECTED_NODE = "schedcore.dev/pool", "volume.kubernetes.io/selected-node"
_DEFAULT_CLASS = "storageclass.kubernetes.io/is-default-class"
_MOST_ARRANGEMENTS = 5000


def claims_of(pod: Obj, view: View) -> dict[str, Obj | None]:
    """By key. An ephemeral volume's template stands in until its claim is made, and a missing claim is None."""
    claims: dict[str, Obj | None] = {}
    for volume in get(pod, "spec", "volumes") or ():
        template = get(volume, "ephemeral", "volumeClaimTemplate")
        which = f"{name(pod)}-{volume['name']}" if template else get(volume, "persistentVolumeClaim", "claimName")
        if which:
            claims[f"{namespace(pod)}/{which}"] = view.claims_by_key.get(f"{namespace(pod)}/{which}", template)
    return claims


def volume_of(claim_key: str, view: View) -> Obj | None:
    claim = view.claims_by_key.get(claim_key)
    if claim is None:
        return None
    named, own = get(claim, "spec", "volumeName"), claim["metadata"]["uid"]
    return next((v for v in view.volumes if name(v) == named or get(v, "spec", "claimRef", "uid") == own), None)


def host_of(volume: Obj) -> str | None:
    """Empty if the volume has no node affinity, and None if that does more than name one host."""
    match get(volume, "spec", "nodeAffinity", "required", "nodeSelectorTerms"):
        case None:
            return ""
        case [{"matchExpressions": [{"key": label, "operator": "In", "values": [host]}]}] if label == HOSTNAME:
            return str(host)
    return None


def is_local(claim: Obj) -> bool:
    return get(claim, "spec", "storageClassName") in (LOCAL_CLASS, None)


def storage_answer(pod: Obj, node: str, view: View) -> Answer:
    """Raises ValueError for a malformed size."""
    claims = claims_of(pod, view)
    if any(claim is None or _is_unclear(claim, view) for claim in claims.values()):
        return OPEN
    new = [_request(c) for which, c in claims.items() if c and is_local(c) and not volume_of(which, view)]
    if not new:
        return YES
    pools, local = _pools(view, node), [v for v in view.volumes if get(v, "spec", "storageClassName") == LOCAL_CLASS]
    here = [volume for volume in local if host_of(volume) == node]
    if _has_room(pools, here, [], new) is False:
        unclaimed = [v for v in local if host_of(v) in (node, "", None) and not get(v, "spec", "claimRef")]
        if any(_capacity(volume) >= min(new) for volume in unclaimed):
            return OPEN  # The scheduler may bind a claim to that volume, and make none.
        free, used = _sizes(free for _, free in pools), _sizes(map(_capacity, here))
        return Answer(False, f"new volumes of {_sizes(new)} do not fit in pools of {free} beside volumes of {used}")
    # These may or may not take room: claims that are about to get a volume or to grow, and volumes of unusual forms.
    marked = [c for c in view.claims if annotation(c, SELECTED_NODE) == node and is_local(c)]
    more = [_request(c) for c in marked if key(c) not in claims and not volume_of(key(c), view)]
    more += [_capacity(v) for v in view.volumes if host_of(v) is None or (host_of(v) == node and _is_classless(v))]
    is_growing = any((volume := volume_of(key(c), view)) and _request(c) > _capacity(volume) for c in view.claims)
    return YES if not is_growing and _has_room(pools, here, more, new) else OPEN


def storage_answer_of_inventory(pod: Obj, node: str, view: View) -> Answer:
    """As the original extender judged: the pools are summed, and no volume takes room."""
    claims = claims_of(pod, view)
    if not claims.keys() <= view.claims_by_key.keys():
        return OPEN
    local = {which: claim for which, claim in claims.items() if claim and is_local(claim)}
    request = sum(_request(claim) for which, claim in local.items() if not volume_of(which, view)) // MIB
    free = sum(size for _, size in _pools(view, node)) // MIB
    if local and free <= request:
        return Answer(False, f"it asks for {request} MiB, and the pools have {free}") if request else OPEN
    return YES


def _is_classless(volume: Obj) -> bool:
    return not get(volume, "spec", "storageClassName")


def _is_unclear(claim: Obj, view: View) -> bool:
    """Whether the claim is about to get a default class, or names a volume that does not exist."""
    if get(claim, "spec", "storageClassName") is None:
        return any(annotation(each, _DEFAULT_CLASS) == "true" for each in view.classes)
    return bool(get(claim, "spec", "volumeName")) and not volume_of(key(claim), view)


def _request(claim: Obj) -> int:
    return math.ceil(amount(get(claim, "spec", "resources", "requests", "storage") or 0))


def _capacity(volume: Obj) -> int:
    return math.ceil(amount(get(volume, "spec", "capacity", "storage")))


def _sizes(sizes: Iterable[int]) -> str:
    return "[" + ", ".join(f"{size / MIB:.10g}" for size in sorted(sizes)) + "] MiB"


def _pools(view: View, node: str) -> list[tuple[str, int]]:
    """Each local pool's name, and the bytes that it leaves to Kubernetes."""

    def free(pool: Obj) -> int:
        total = math.floor(amount(pool.get("capacity")) // MIB * Fraction(str(pool.get("overcommit", 1))))
        return total * MIB - math.ceil(amount(pool.get("used", 0)))

    storages = view.host_specs.get(node, {}).get("storages") or ()
    return [(pool.get("name", ""), free(pool)) for pool in storages if pool.get("type", "local") == "local"]


def _has_room(pools: list[tuple[str, int]], volumes: list[Obj], more: list[int], new: list[int]) -> bool | None:
    """None if the volumes that exist fit in no arrangement themselves, or if there are too many to try."""
    names, free, loose = [each for each, _ in pools], [size for _, size in pools], list(more)
    for volume in volumes:
        if (pool := annotation(volume, POOL)) and pool in names:
            free[names.index(pool)] -= _capacity(volume)
        else:
            loose.append(_capacity(volume))
    if (sum(free) - sum(loose)) // MIB <= sum(new) // MIB:
        return False
    if len(free) == 1:
        return True
    free = [max(size, 0) for size in free]
    return _packs(free, loose, new) if _packs(free, loose, []) else None


def _packs(pools: Sequence[int], existing: Sequence[int], new: Sequence[int]) -> bool | None:
    """Tries every arrangement. A pool is what it has beside the volumes that exist, and what the new ones ask of it."""
    arrangements = {tuple(sorted((free, 0) for free in pools))}
    for taken, asked in (*((0, size) for size in new), *((size, 0) for size in sorted(existing, reverse=True))):
        arrangements = {
            tuple(sorted((*each[:index], (free - taken, request + asked), *each[index + 1 :])))
            for each in arrangements
            for index, (free, request) in enumerate(each)
            if ((free - taken) // MIB > (request + asked) // MIB if request + asked else free >= taken)
        }
        if len(arrangements) > _MOST_ARRANGEMENTS:
            return None
    return bool(arrangements)
