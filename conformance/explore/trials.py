"""Plays histories through the ordinary runner."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from conformance.explore.draws import Scope
from conformance.explore.histories import history
from conformance.runner.failures import Failure, ScenarioFailure
from conformance.runner.session import Session
from conformance.scenario.loader import load
from conformance.scenario.model import Scenario
from conformance.settings import Settings
from conformance.subjects.choice import subject_of
from conformance.targets.registry import TARGETS
from conformance.targets.target import Unsupported
from schedcore.files.documents import Located
from schedcore.model.objects import Obj


class OutOfTime(Exception):
    pass


class Trial(NamedTuple):
    """A history that was played to its end, or to its failure."""

    number: int
    steps: int
    failure: Failure | None
    skipped: str = ""
    """Why the target could not run it."""


class Player:
    def __init__(self, session: Session) -> None:
        self._session = session

    @classmethod
    @contextmanager
    def of(cls, settings: Settings) -> Iterator["Player"]:
        with closing(Session(TARGETS[settings.target](settings), subject_of(settings), settings.timeout)) as session:
            yield cls(session)

    def play(
        self,
        drawn: Obj,
        deadline: float | None = None,
        patience: float | None = None,
        call_seconds: float | None = None,
    ) -> Failure | None:
        """Raises InputError if it is no valid scenario, Unsupported, or OutOfTime. The deadline is a Unix time."""
        scenario = load(Path("explore", "history"), [Located.of(drawn, "the history")])
        return self.replay(scenario, deadline, patience, call_seconds)

    def replay(
        self,
        scenario: Scenario,
        deadline: float | None = None,
        patience: float | None = None,
        call_seconds: float | None = None,
    ) -> Failure | None:
        if missing := self._session.missing_features(scenario):
            raise Unsupported(f"it needs {', '.join(missing)}")
        seconds = None if deadline is None else deadline - time.time()
        if seconds is not None and seconds <= 0:
            raise OutOfTime
        try:
            self._session.plan_for([scenario])
            self._session.run(scenario, patience=patience, seconds=seconds, call_seconds=call_seconds)
        except ScenarioFailure as error:
            return error.failure
        except TimeoutError:
            if deadline is None or time.time() < deadline:
                raise
            raise OutOfTime from None
        return None

    def trial(self, scope: Scope, number: int, deadline: float) -> Trial:
        """Raises OutOfTime or InputError."""
        _, drawn = history(scope, number)
        try:
            failure = self.play(drawn, deadline)
        except Unsupported as error:
            return Trial(number, 0, None, str(error))
        steps = failure.steps.index(failure.step) if failure else len(drawn["steps"])
        return Trial(number, steps, failure)
