"""Finds the container that a request names, and follows it. As `pkg/registry/core/pod/strategy.go`."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from fakecluster import errors
from fakecluster.apiserver.storage.records import Change
from fakecluster.apiserver.storage.store import Store
from fakecluster.kubelet.status import STATUS_FIELDS
from schedcore.model.objects import Obj, dig, key_of, name_of, uid_of
from schedcore.model.pods import containers_in
from schedcore.model.resources import PODS


def chosen(pod: Obj, asked: str) -> Obj:
    """Raises ApiError."""
    spec = pod["spec"]
    if not asked and len(spec["containers"]) == 1:
        asked = spec["containers"][0]["name"]
    by_name: dict[str, Obj] = {each["name"]: each for each in containers_in(spec)}
    if not asked:
        choices = " ".join(by_name)
        raise errors.bad_request(
            f"a container name must be specified for pod {name_of(pod)}, choose one of: [{choices}]"
        )
    if asked not in by_name:
        raise errors.bad_request(f"container {asked} is not valid for pod {name_of(pod)}")
    return by_name[asked]


def status_of(pod: Obj, container: str) -> Obj:
    """Empty if the kubelet has reported none."""
    statuses = (each for field in STATUS_FIELDS.values() for each in pod["status"].get(field, ()))
    return next((each for each in statuses if each["name"] == container), {})


def run_of(pod: Obj, container: str) -> int | None:
    """The number of the container's present run, or None if it is not running."""
    status = status_of(pod, container)
    return status.get("restartCount", 0) if dig(status, "state", "running") is not None else None


async def versions(store: Store, pod: Obj) -> AsyncGenerator[Obj]:
    """The pod as it is now and after each change, until it is gone."""
    key, record = key_of(pod), store.get(PODS.name, key_of(pod))
    changes: asyncio.Queue[Obj | None] = asyncio.Queue()
    changes.put_nowait(record.load() if record else None)

    def on_change(change: Change, old: Obj | None, new: Obj | None) -> None:
        if change.key == key:
            changes.put_nowait(new)

    stop_listening = store.listen(PODS.name, on_change)
    try:
        while (latest := await changes.get()) and uid_of(latest) == uid_of(pod):
            yield latest
    finally:
        stop_listening()


async def wait_while(store: Store, pod: Obj, holds: Callable[[Obj], object]) -> None:
    async with aclosing(versions(store, pod)) as following:
        async for latest in following:
            if not holds(latest):
                return
