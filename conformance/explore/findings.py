"""From a history that has failed to a small scenario file that fails again."""

import itertools
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from conformance.explore.shrinking import Shrinker, until
from conformance.explore.trials import OutOfTime, Player
from conformance.invariants import BY_SENTENCE, INVARIANTS
from conformance.runner.audits.extender import PASSES, REFUSES
from conformance.runner.failures import Failure
from conformance.scenario.selection import select
from conformance.subjects.relay import HANGS
from conformance.targets.target import Unsupported
from schedcore.errors import InputError
from schedcore.files.atomic import write_file
from schedcore.files.writer import to_yaml
from schedcore.model.objects import Obj

_REPLAYS = 3
"""A fault that needs a race may not show in every run."""
_HASTE = 10
"""While it shrinks, the search waits for a tenth of the time-out. The result has to fail with the whole of it."""


class Finding(NamedTuple):
    history: Obj
    failure: Failure
    is_confirmed: bool
    """Whether it has failed in the same way when it was read from its file."""
    is_minimal: bool = False
    """Whether the shrinking came to its end in time."""

    @property
    def may_be_slowness(self) -> bool:
        """Whether a busy machine could explain it. Something that must never happen has no such excuse."""
        name = BY_SENTENCE.get(self.failure.expected)
        return INVARIANTS[name].is_awaited if name else self.failure.expected != REFUSES


def investigate(
    player: Player, history: Obj, failure: Failure, timeout: float, deadline: float, on_smaller: Callable[[Obj], None]
) -> Finding:
    """Shrinks until the deadline, less some time for a replay. Raises InputError if the subject fails on anything."""

    def play(candidate: Obj, patience: float) -> Failure | None:
        """Where pods compete, it has to fail twice, or the shrinking would drift towards a rare race."""
        found, is_hurried = None, failure.found.startswith(HANGS) and patience < timeout
        for _ in range(1 + any(step.keys() & {"burst", "race"} for step in candidate["steps"])):
            try:
                found = player.play(candidate, last_start, patience, call_seconds=patience if is_hurried else None)
            except (InputError, Unsupported):  # The candidate has lost something that the rest needs.
                return None
            if not found or found.expected != failure.expected:
                return None
        assert found
        on_smaller(until(candidate, found))
        return found

    _refuse_broken_subject(player, history, failure)
    whole = _confirmed(player, until(history, failure), failure, deadline)
    last_start = deadline - min(timeout, (deadline - time.time()) / 4)
    for patience in (timeout / _HASTE, timeout) if whole.is_confirmed else ():
        shrinker, is_minimal = Shrinker(whole.history, whole.failure, partial(play, patience=patience)), False
        with suppress(OutOfTime):
            shrinker.run()
            is_minimal = True
        small = whole if shrinker.history == whole.history else _confirmed(player, shrinker.history, failure, deadline)
        if small.is_confirmed:
            return small._replace(is_minimal=is_minimal)
    return whole


def _confirmed(player: Player, history: Obj, failure: Failure, deadline: float) -> Finding:
    """Plays it from a file, as `conformance run` would. The first replay is made even if the time is up."""
    history = history | {"purpose": f"{failure.expected[0].upper()}{failure.expected[1:]}."}
    with TemporaryDirectory() as folder:
        write_file(path := Path(folder, "finding.yaml"), to_yaml(history).encode())
        for _ in range(_REPLAYS):
            again = player.replay(select([str(path)])[0])
            if again and again.expected == failure.expected:
                return Finding(history, again, is_confirmed=True)
            if time.time() > deadline:
                break
    return Finding(history, failure, is_confirmed=False)


def _refuse_broken_subject(player: Player, history: Obj, failure: Failure) -> None:
    """A subject that does not start, or answers nothing, would fail every history, and that is no finding."""
    if failure.expected in (*BY_SENTENCE, PASSES, REFUSES):
        return
    empty = {key: value for key, value in history.items() if key not in ("cluster", "hub", "steps")}
    if "members" in history:
        empty |= {"members": {"member": {}}, "steps": [{"deschedule": {}}]}
    if broken := player.play({"steps": [{"age": "0s"}]} | empty):
        details = str(broken).partition("\n")[2]
        raise InputError(f"the subject fails even with an empty cluster, so there is nothing to explore:\n{details}")


def save(finding: Finding, folder: Path, stem: str) -> Path:
    """A file that differs is never replaced, since somebody may have edited it. Raises InputError."""
    text = to_yaml(finding.history).encode()
    paths = (folder / f"{stem}{f'-{copy}' if copy > 1 else ''}.yaml" for copy in itertools.count(1))
    path = next(each for each in paths if not each.exists() or (each.is_file() and each.read_bytes() == text))
    write_file(path, text)
    return path
