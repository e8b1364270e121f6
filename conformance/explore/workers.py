"""Spreads histories over processes. Their trials come back in order, so the number of processes changes no finding."""

import logging
import multiprocessing
import signal
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

from conformance.explore.draws import Scope
from conformance.explore.trials import OutOfTime, Player, Trial
from conformance.settings import Settings
from schedcore.errors import InputError
from schedcore.process.commands import tune_collector


def trials_in_processes(
    settings: Settings, scope: Scope, numbers: Iterator[int], deadline: float, count: int
) -> Generator[Trial]:
    """Raises InputError. Closing it ends the processes."""
    context = multiprocessing.get_context("spawn")  # This process may have threads, which a fork would not copy.
    with ExitStack() as stack:
        idle: list[Connection] = []
        for _ in range(count):
            ours, theirs = context.Pipe()
            process = context.Process(target=_work, args=(theirs, settings, scope, deadline))
            with _interrupts_held():
                process.start()
                stack.callback(_stop, process)
            theirs.close()
            idle.append(stack.enter_context(ours))
        busy: dict[Connection, int] = {}
        done: dict[int, Trial] = {}
        while True:
            while idle and (number := next(numbers, None)) is not None:
                busy[pipe := idle.pop()] = number
                pipe.send(number)
            while done and min(done) < min(busy.values(), default=min(done) + 1):
                yield done.pop(min(done))
            if not busy:
                return
            ready = wait(list(busy))
            for pipe in [each for each in busy if each in ready]:
                del busy[pipe]
                if trial := _receive(pipe):
                    done[trial.number] = trial
                    idle.append(pipe)


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A new process inherits this, so Ctrl-C gives no traceback while it imports."""
    resource_tracker.ensure_running()  # Its start would let the signal through again.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _receive(pipe: Connection) -> Trial | None:
    """None once the time is up."""
    try:
        outcome: Trial | InputError | None = pipe.recv()
    except (EOFError, ConnectionError):
        raise InputError("a process of the search has ended unexpectedly") from None
    if isinstance(outcome, InputError):
        raise outcome
    return outcome


def _stop(process: BaseProcess) -> None:
    process.terminate()
    process.join()


def _work(pipe: Connection, settings: Settings, scope: Scope, deadline: float) -> None:
    def interrupt(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        signal.raise_signal(signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, interrupt)
    logging.disable(logging.ERROR)
    tune_collector()
    with suppress(KeyboardInterrupt, EOFError, ConnectionError), Player.of(settings) as player:
        try:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
            while True:
                number = pipe.recv()
                try:
                    pipe.send(player.trial(scope, number, deadline))
                except OutOfTime:
                    pipe.send(None)
                except InputError as error:
                    pipe.send(error)
        finally:  # Nothing may interrupt the cleaning up.
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            signal.signal(signal.SIGINT, signal.SIG_IGN)
