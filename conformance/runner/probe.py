"""Finds out, by asking it, whether somebody's extender has caught up with its cluster."""

import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial

import msgspec

from conformance.subjects.relay import Relay
from conformance.subjects.subject import Misbehaved
from fakecluster import builders
from schedcore.extender import caller
from schedcore.inventory.settings import Settings
from schedcore.kube.api import Api
from schedcore.model.objects import Obj
from schedcore.model.resources import CLAIMS, HOSTS, NETWORKS, NODES, Resource

PREFIX = "conformance-probe"


def made_up_node(name: str) -> Obj:
    """As a scheduler would send it, with quantities as text."""
    node = builders.node(name)
    return node | {"status": {key: {k: str(v) for k, v in size.items()} for key, size in node["status"].items()}}


@asynccontextmanager
async def probing(api: Api, relay: Relay) -> AsyncIterator[Callable[[], Awaitable[str | None]]]:
    """Creates a host, a network and a claim. An extender that has seen them has seen all earlier ones too.

    Yields a function that asks the extender to filter that host for a pod that needs all three, and gives the reason
    if it is refused.
    """
    name, by_name = f"{PREFIX}-{secrets.token_hex(4)}", relay.dialect.by_name
    node = made_up_node(name) | ({"spec": {"taints": [{"key": PREFIX, "effect": "NoSchedule"}]}} if by_name else {})
    markers: dict[Resource, Obj] = {
        CLAIMS: builders.claim(name, "1Mi", PREFIX),
        NETWORKS: builders.network(name, startIP="203.0.113.253", endIP="203.0.113.254"),
        HOSTS: builders.host(name, networks=[name]),
        **({NODES: node} if by_name else {}),
    }
    pod = builders.pod(name, None, {Settings.network_annotation: name}, [name])
    request = msgspec.json.encode(caller.offer_request(pod, [node], by_name))

    async def why_refused() -> str | None:
        try:
            reply = await relay.ask("filter", request, partial(caller.FilterReply.decode, by_name=by_name))
        except Misbehaved as bad:
            return bad.found
        if reply.error:
            return f"the error {reply.error}"
        return None if name in reply.passed else f"refused: {reply.reasons.get(name, '(no reason given)')}"

    written = [(resource, await api.create(resource, obj)) for resource, obj in markers.items()]
    try:
        yield why_refused
    finally:
        for resource, obj in written:
            await api.delete(resource, obj)
