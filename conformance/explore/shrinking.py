"""Makes a failing history as small as it can, by delta debugging. The same history gives the same result."""

import json
from collections.abc import Callable

from conformance.explore import reductions
from conformance.explore.reductions import Path
from conformance.runner.failures import Failure
from schedcore.model.objects import Obj


def until(history: Obj, failure: Failure) -> Obj:
    """Without the steps after the one that failed."""
    count = failure.steps.index(failure.step)
    return reductions.without(history, [("steps", index) for index in range(count, len(history["steps"]))])


class Shrinker:
    """`history` is always the smallest so far that has failed, so the caller may stop it by raising from `play`."""

    def __init__(self, history: Obj, failure: Failure, play: Callable[[Obj], Failure | None]) -> None:
        """`play` gives the failure of a history, if it counts as the same fault."""
        self.history = until(history, failure)
        self.failure = failure
        self._play = play
        self._tried = {_text(self.history)}

    def run(self) -> None:
        before = None
        while before != self.history:
            before = self.history
            any(map(self._accepts, reductions.guesses(self.history, self.failure)))
            for parts_of in reductions.PARTS:
                self._remove(parts_of)
            while any(map(self._accepts, reductions.simplifications(self.history))):
                pass

    def _remove(self, parts_of: Callable[[Obj], list[list[Path]]]) -> None:
        """Tries to do without half of the parts at a time, then a quarter, and at last each one."""
        width = len(parts_of(self.history))
        while width:
            width, start = max(width // 2, 1), 0
            while chunk := parts_of(self.history)[start : start + width]:
                if not self._accepts(reductions.without(self.history, [path for part in chunk for path in part])):
                    start += width
            width = 0 if width == 1 else width

    def _accepts(self, candidate: Obj) -> bool:
        if (text := _text(candidate)) in self._tried:
            return False
        self._tried.add(text)
        if failure := self._play(candidate):
            self.history, self.failure = until(candidate, failure), failure
            self._tried.add(_text(self.history))
        return failure is not None


def _text(history: Obj) -> str:
    return json.dumps(history, sort_keys=True)
