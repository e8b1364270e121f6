"""What exec, attach and port-forward share: their admission, their refusals and their handshake."""

import asyncio
from collections.abc import Collection, Coroutine
from typing import Any, TypeVar

from fakecluster import errors
from fakecluster.apiserver.handler import SPDY, STREAM_PROTOCOL
from fakecluster.apiserver.registry.generic import Registry
from fakecluster.apiserver.request import Request, Response, RoutedRequest
from fakecluster.kubelet.addresses import address_of_node
from fakecluster.kubelet.nodes import PORT, is_down
from schedcore.kube.api import ApiError
from schedcore.model import pods
from schedcore.model.objects import Key, Obj, name_of
from schedcore.model.resources import NODES

_Result = TypeVar("_Result")


async def admitted_pod(registry: Registry, request: RoutedRequest, options: Obj) -> Obj:
    """Admission comes before the pod is looked up. Raises ApiError."""
    given = {name: value for name, value in options.items() if value}
    await registry.admission.admit(registry.attributes(request, "CONNECT", given))
    return registry.get(request).load()


def check_reachable(registry: Registry, request: RoutedRequest, pod: Obj) -> None:
    """Raises ApiError unless the request would get as far as the pod's kubelet."""
    name = pods.node_of(pod)
    if not name:
        raise errors.bad_request(f"pod {name_of(pod)} does not have a host assigned")
    if (node := registry.lister.get(NODES, Key("", name))) is None:
        raise errors.not_found(NODES, name)
    if not request.raw.headers.get("Upgrade"):
        raise errors.bad_request("Upgrade request required")
    if is_down(node):
        cause = f"dial tcp {address_of_node(node)}:{PORT}: connect: no route to host"
        raise ApiError(500, "", f"error dialing backend: {cause}")


def kubelet_refusal(code: int, text: str) -> Response:
    """The API server passes the kubelet's plain text on as it is."""
    return Response(code, text.encode(), media_type="text/plain; charset=utf-8")


def is_websocket(request: Request) -> bool:
    return request.headers.get("Upgrade", "").lower() == "websocket"


def asks_for_spdy(request: Request, protocol: str) -> bool:
    """kubectl falls back to SPDY when its WebSocket is refused, as under a role that grants `create` but not `get`."""
    offers = (value for name, value in request.headers.items() if name.lower() == STREAM_PROTOCOL.lower())
    is_offered = any(protocol in map(str.strip, offer.split(",")) for offer in offers)
    return is_offered and request.headers.get("Upgrade", "").upper() == SPDY


def offered_protocols(request: Request) -> list[str]:
    return [each.strip() for each in request.headers.get("Sec-WebSocket-Protocol", "").split(",")]


def negotiate(request: Request, supported: Collection[str]) -> str:
    """The client's first choice that is supported. A client that names none gets the empty name. Raises ApiError."""
    if not is_websocket(request):
        upgrade, inner = request.headers.get("Upgrade"), request.headers.get(STREAM_PROTOCOL, "no stream protocol")
        raise errors.not_modelled(f"an upgrade to {upgrade} with {inner}; use WebSocket, or SPDY as client-go does")
    offered = offered_protocols(request)
    for protocol in offered:
        if protocol in supported:
            return protocol
    known = ", ".join(filter(None, supported))
    raise ApiError(
        403, "Forbidden", f"the WebSocket protocol {', '.join(offered)} is not supported; choose from {known}"
    )


async def first_of(*works: Coroutine[Any, Any, _Result]) -> _Result:
    """The result of the one that ends first. The others are cancelled."""
    tasks = list(map(asyncio.create_task, works))
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return next(task for task in tasks if task.done()).result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
