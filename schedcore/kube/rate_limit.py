"""A limit on the rate of requests. As client-go's `util/flowcontrol`."""

import asyncio
import time


class RateLimiter:
    def __init__(self, per_second: float, burst: int) -> None:
        self._gap = 1 / per_second
        self._credit = (burst - 1) * self._gap
        self._next = 0.0

    def delay(self, now: float) -> float:
        """Takes a turn, and gives the seconds until it comes."""
        turn = max(self._next, now)
        self._next = turn + self._gap
        return max(turn - self._credit - now, 0)

    async def wait(self) -> None:
        if seconds := self.delay(time.monotonic()):
            await asyncio.sleep(seconds)
