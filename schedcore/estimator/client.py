"""Calls to the estimators of member clusters."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from typing import Self

import grpc

from schedcore.estimator import wire
from schedcore.estimator.unschedulable import EstimateError

_METHOD = f"/{wire.SERVICE}/{wire.GET_UNSCHEDULABLE_REPLICAS}"


class Estimators:
    """One channel for each cluster. Channels connect when first used, so a dead one delays no other."""

    def __init__(self, addresses: Mapping[str, str], timeout: float) -> None:
        options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
        self._channels = {name: grpc.insecure_channel(address, options) for name, address in addresses.items()}
        self._timeout = timeout

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        for channel in self._channels.values():
            channel.close()

    async def ask(self, question: wire.Question) -> int:
        """Raises EstimateError."""
        channel = self._channels.get(question.cluster)
        if channel is None:
            raise EstimateError(f"cluster {question.cluster} does not exist in estimator cache")
        _, kind, namespace, name = question.workload or ("",) * 4
        label = f"kind={kind}, name={namespace}/{name}".encode("unicode_escape").decode()
        method = channel.unary_unary(_METHOD, wire.Question.encode, wire.decode_count)
        call = method.future(question, timeout=self._timeout, metadata=(("object", label),))
        loop, done = asyncio.get_running_loop(), asyncio.Event()

        def wake(_: object) -> None:
            with suppress(RuntimeError):  # The loop may have closed after a cancellation.
                loop.call_soon_threadsafe(done.set)

        call.add_done_callback(wake)
        await done.wait()
        if call.code() is not grpc.StatusCode.OK:
            raise EstimateError(f"{call.code().name}: {call.details()}")
        return call.result()
