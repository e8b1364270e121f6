"""From a history that has failed to a small scenario file that fails again."""

import itertools
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from conformance.explore.shrinking import Shrinker, until
from conformance.explore.trials import OutOfTime, Player
from conformance.invariants import INVARIANTS
from conformance.runner.audits.extender import REFUSES
from conformance.runner.failures import Failure
from conformance.scenario.selection import select
from conformance.targets.target import Unsupported
from schedcore.errors import InputError
from schedcore.files.atomic import write_file
from schedcore.files.writer import to_yaml
from schedcore.model.objects import Obj

_REPLAYS = 3
"""A fault that needs a race may not show in every run."""
_HASTE = 10
"""While it shrinks, the search waits for a tenth of the time-out. The result has to fail with the whole of it."""
_NAMES = {each.sentence: name for name, each in INVARIANTS.items()}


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
        name = _NAMES.get(self.failure.expected)
        return INVARIANTS[name].is_awaited if name else self.failure.expected != REFUSES


def investigate(
    player: Player, history: Obj, failure: Failure, timeout: float, deadline: float, on_smaller: Callable[[Obj], None]
) -> Finding:
    """Shrinks until the deadline, less the time for a replay. Raises InputError if the subject fails on anything."""
    _refuse_broken_subject(player, history, failure)
    whole = until(history, failure)
    for patience in (timeout / _HASTE, timeout):

        def play(candidate: Obj, patience: float = patience) -> Failure | None:
            with suppress(InputError, Unsupported):  # The candidate has lost something that the rest needs.
                found = player.play(candidate, deadline - timeout, patience)
                if found and found.expected == failure.expected:
                    on_smaller(until(candidate, found))
                    return found
            return None

        shrinker, is_minimal = Shrinker(history, failure, play), False
        with suppress(OutOfTime):
            shrinker.run()
            is_minimal = True
        if shrinker.history != whole:
            for smaller in (_focused(shrinker.history, failure), shrinker.history):
                if again := _replayed(player, smaller, failure, deadline):
                    return Finding(_titled(smaller, again), again, is_confirmed=True, is_minimal=is_minimal)
        again = _replayed(player, whole, failure, deadline)
        if not again or shrinker.history == whole or time.time() > deadline:
            break
    is_minimal = is_minimal and shrinker.history == whole
    return Finding(_titled(whole, failure), again or failure, bool(again), is_minimal)


def _refuse_broken_subject(player: Player, history: Obj, failure: Failure) -> None:
    """A subject that does not start, or answers nothing, would fail every history, and that is no finding."""
    if failure.expected in _NAMES or failure.expected.startswith("the filter "):
        return
    empty = {key: history[key] for key in ("version", "purpose", "profile", "features", "invariants") if key in history}
    if "members" in history:
        empty |= {"members": {"member": {}}, "steps": [{"deschedule": {}}]}
    if broken := player.play({"steps": [{"age": "0s"}]} | empty):
        details = str(broken).partition("\n")[2]
        raise InputError(f"the subject fails even with an empty cluster, so there is nothing to explore:\n{details}")


def _focused(history: Obj, failure: Failure) -> Obj:
    """With only the invariant that broke. That of the wait stays too, since it has the pods placed first."""
    wanted = (_NAMES.get(failure.expected), "no-needless-wait")
    if wanted[0] is None:
        return history
    return history | {"invariants": [name for name in history["invariants"] if name in wanted]}


def _titled(history: Obj, failure: Failure) -> Obj:
    return history | {"purpose": f"{failure.expected[0].upper()}{failure.expected[1:]}."}


def _replayed(player: Player, history: Obj, failure: Failure, deadline: float) -> Failure | None:
    """As `conformance run` would find it. The first replay is made even if the time is up."""
    with TemporaryDirectory() as folder:
        write_file(path := Path(folder, "finding.yaml"), text_of(history))
        for attempt in range(_REPLAYS):
            if attempt and time.time() > deadline:
                break
            again = player.replay(select([str(path)])[0])
            if again and again.expected == failure.expected:
                return again
    return None


def text_of(history: Obj) -> bytes:
    return to_yaml(history).encode()


def save(finding: Finding, folder: Path, stem: str) -> Path:
    """A file that differs is never replaced, since somebody may have edited it. Raises InputError."""
    text = text_of(finding.history)
    paths = (folder / f"{stem}{f'-{copy}' if copy > 1 else ''}.yaml" for copy in itertools.count(1))
    path = next(each for each in paths if not each.exists() or (each.is_file() and each.read_bytes() == text))
    write_file(path, text)
    return path
