"""Calls to the estimators of member clusters."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Self

import grpc

from schedcore.estimator import wire
from schedcore.estimator.unschedulable import EstimateError, Unavailable

_OPTIONS = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]


class Estimators:
    """Channels connect when first used, so a dead one delays no other. Calls raise EstimateError."""

    def __init__(
        self, addresses: Mapping[str, str], timeout: float, tls: grpc.ChannelCredentials | None = None
    ) -> None:
        self._timeout = timeout
        self._tls = tls
        self._channels: dict[str, list[grpc.Channel]] = {}
        for cluster, address in addresses.items():
            self.connect(cluster, [address])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        for cluster in list(self._channels):
            self.disconnect(cluster)

    def __contains__(self, cluster: str) -> bool:
        return cluster in self._channels

    def connect(self, cluster: str, addresses: Sequence[str]) -> None:
        """A call tries the addresses in order."""
        self.disconnect(cluster)
        self._channels[cluster] = [
            grpc.secure_channel(each, self._tls, _OPTIONS) if self._tls else grpc.insecure_channel(each, _OPTIONS)
            for each in addresses
        ]

    def disconnect(self, cluster: str) -> None:
        for channel in self._channels.pop(cluster, ()):
            channel.close()

    async def ask(self, question: wire.Question) -> int:
        return await self._call(question, wire.GET_UNSCHEDULABLE_REPLICAS)

    async def available(self, demand: wire.Demand) -> int:
        return await self._call(demand, wire.MAX_AVAILABLE_REPLICAS)

    async def available_sets(self, demand: wire.SetDemand) -> int:
        return await self._call(demand, wire.MAX_AVAILABLE_COMPONENT_SETS)

    async def _call(self, request: wire.Question | wire.Demand | wire.SetDemand, name: str) -> int:
        metadata = request.workload.as_metadata() if request.workload else ()
        failure = EstimateError(f"cluster {request.cluster} does not exist in estimator cache")
        for channel in (channels := self._channels.get(request.cluster, [])):
            method = channel.unary_unary(f"/{wire.SERVICE}/{name}", bytes, wire.decode_count)
            call = method.future(request.encode(), timeout=self._timeout, metadata=metadata)
            await _finished(call)
            if call.code() is grpc.StatusCode.OK:
                return call.result()
            if call.code() not in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED):
                raise EstimateError(f"{call.code().name}: {call.details()}")
            failure = Unavailable(f"{call.code().name}: {call.details()}")
            if self._channels.get(request.cluster) is not channels:  # They were closed meanwhile.
                break
        raise failure


async def _finished(call: "grpc.Future[int]") -> None:
    loop, done = asyncio.get_running_loop(), asyncio.Event()

    def wake(_: object) -> None:
        with suppress(RuntimeError):  # The loop may have closed after a cancellation.
            loop.call_soon_threadsafe(done.set)

    call.add_done_callback(wake)
    await done.wait()
