"""The estimator's gRPC server.

It uses gRPC's threads and hops to the event loop for each call, because `grpc.aio` cannot be shared
between the several loops of a test process.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

import grpc

from schedcore.errors import InputError
from schedcore.estimator import wire
from schedcore.estimator.unschedulable import EstimateError
from schedcore.serving import LOOPBACK


@asynccontextmanager
async def serve_estimator(
    answer: Callable[[wire.Question], int], host: str = LOOPBACK, port: int = 0
) -> AsyncIterator[int]:
    """Serve inside the block, which is given the port. `answer` runs on the event loop."""
    loop = asyncio.get_running_loop()

    async def on_loop(question: wire.Question) -> int:
        return answer(question)

    def handle(question: wire.Question, context: grpc.ServicerContext) -> int:
        try:
            return asyncio.run_coroutine_threadsafe(on_loop(question), loop).result()
        except EstimateError as error:
            context.abort(grpc.StatusCode.UNKNOWN, str(error))

    method = grpc.unary_unary_rpc_method_handler(handle, wire.Question.decode, wire.encode_count)
    service = grpc.method_handlers_generic_handler(wire.SERVICE, {wire.GET_UNSCHEDULABLE_REPLICAS: method})
    threads = ThreadPoolExecutor(max_workers=4, thread_name_prefix="estimator")
    server = grpc.server(threads, [service], options=[("grpc.so_reuseport", 0)])
    try:
        port = server.add_insecure_port(f"[{host}]:{port}" if ":" in host else f"{host}:{port}")
    except RuntimeError:
        raise InputError(f"cannot listen on {host}:{port}") from None
    server.start()
    try:
        yield port
    finally:
        await asyncio.to_thread(server.stop(grace=1).wait)
        await asyncio.to_thread(threads.shutdown)
