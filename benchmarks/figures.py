"""A measured figure beside its reference, and ways to measure."""

import gc
import statistics
import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass

import psutil

_UNITS = {"s": ((1, "s"), (1e-3, "ms"), (1e-6, "µs")), "B": ((1e9, "GB"), (1e6, "MB"), (1e3, "kB"))}


@dataclass(frozen=True)
class Figure:
    """One row of the table."""

    work: str
    ours: float
    reference: float
    unit: str = "s"

    def row(self) -> str:
        ratio = _times(self.reference / self.ours)
        return f"| {self.work} | {self._show(self.ours)} | {self._show(self.reference)} | {ratio} |"

    def _show(self, amount: float) -> str:
        scale, name = next((each for each in _UNITS[self.unit] if amount >= each[0]), _UNITS[self.unit][-1])
        return f"{_digits(amount / scale)} {name}"


HEADING = "| Work | Ours | Beside | Ratio |\n|---|---|---|---|"


def _digits(number: float) -> str:
    return f"{number:.0f}" if number >= 100 else f"{number:.3g}"


def _times(ratio: float) -> str:
    return f"{_digits(ratio)} times less" if ratio >= 1 else f"{_digits(1 / ratio)} times more"


async def median_seconds(work: Callable[[], Awaitable[object]], rounds: int) -> float:
    """The median wall-clock time of the rounds, after one round to warm up."""
    await work()
    gc.collect()
    times = []
    for _ in range(rounds):
        started = time.perf_counter()
        await work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def cpu_seconds(processes: Iterable[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def resident_bytes(processes: Iterable[psutil.Process]) -> int:
    return sum(process.memory_info().rss for process in processes)
