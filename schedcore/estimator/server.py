"""The estimator's gRPC server.

It uses gRPC's threads and hops to the event loop for each call, because `grpc.aio` cannot be shared
between the several loops of a test process.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import grpc

from schedcore.errors import InputError
from schedcore.estimator import wire
from schedcore.estimator.unschedulable import EstimateError, Unavailable
from schedcore.process.serving import LOOPBACK


@asynccontextmanager
async def serve_estimator(
    answer: Callable[[wire.Question], int | Awaitable[int]],
    host: str = LOOPBACK,
    port: int = 0,
    *,
    available: Callable[[wire.Demand], int] | None = None,
    sets: Callable[[wire.SetDemand], int] | None = None,
    tls: grpc.ServerCredentials | None = None,
) -> AsyncIterator[int]:
    """Serve inside the block, which is given the port. The functions run on the event loop."""
    loop = asyncio.get_running_loop()

    async def on_loop(count_for: Callable[[Any], int | Awaitable[int]], request: object) -> int:
        count = count_for(request)
        return count if isinstance(count, int) else await count

    def handle(count_for: Callable[[Any], int | Awaitable[int]], request: object, context: grpc.ServicerContext) -> int:
        try:
            work = asyncio.run_coroutine_threadsafe(on_loop(count_for, request), loop)
            context.add_callback(partial(_cancel, work))
            return work.result()
        except CancelledError:
            context.abort(grpc.StatusCode.CANCELLED, "the caller has gone")
        except EstimateError as error:
            code = grpc.StatusCode.UNAVAILABLE if isinstance(error, Unavailable) else grpc.StatusCode.UNKNOWN
            context.abort(code, str(error))

    def handle_demand(
        count_for: Callable[[Any], int], demand: wire.Demand | wire.SetDemand, context: grpc.ServicerContext
    ) -> int:
        workload = wire.Workload.in_metadata(context.invocation_metadata())
        return handle(count_for, demand._replace(workload=workload), context)

    method = partial(grpc.unary_unary_rpc_method_handler, response_serializer=wire.encode_count)
    methods: dict[str, Any] = {wire.GET_UNSCHEDULABLE_REPLICAS: method(partial(handle, answer), wire.Question.decode)}
    if available:
        methods[wire.MAX_AVAILABLE_REPLICAS] = method(partial(handle_demand, available), wire.Demand.decode)
    if sets:
        methods[wire.MAX_AVAILABLE_COMPONENT_SETS] = method(partial(handle_demand, sets), wire.SetDemand.decode)
    service = grpc.method_handlers_generic_handler(wire.SERVICE, methods)
    threads = ThreadPoolExecutor(max_workers=4, thread_name_prefix="estimator")
    server = grpc.server(threads, [service], options=[("grpc.so_reuseport", 0)])
    address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    try:
        port = server.add_secure_port(address, tls) if tls else server.add_insecure_port(address)
    except RuntimeError:
        raise InputError(f"cannot listen on {host}:{port}") from None
    server.start()
    try:
        yield port
    finally:
        await asyncio.to_thread(server.stop(grace=1).wait)
        await asyncio.to_thread(threads.shutdown)


def _cancel(work: Future[int]) -> None:
    work.cancel()
