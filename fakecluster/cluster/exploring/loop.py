"""The rounds in turn."""

import sys
import warnings
from collections.abc import Callable, Collection, Generator, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING

from fakecluster.apiserver.filters.faults import Interceptor
from fakecluster.apiserver.filters.request_log import RequestMatcher
from fakecluster.cluster.exploring.faults import FAULTS
from fakecluster.cluster.exploring.rounds import Disturbance, Recording, Round, rounds_for

if TYPE_CHECKING:
    from fakecluster.cluster.fake import FakeCluster

OPEN_ROUNDS: dict["FakeCluster", Callable[[], str]] = {}
"""Each round whose body has not come to its end, with its description. Its cluster lasts as long as the original.

A `for` statement does not show the body's exception to its iterator, so it is the pytest plugin that joins the two.
"""


class _Exploration:
    def __init__(self, start: Callable[[], "FakeCluster"], account: tuple[str, str] | None) -> None:
        self._account = account
        self._start = start
        self._round_ends = ExitStack()

    def close(self) -> None:
        self._round_ends.close()

    def only(self, planned: Round) -> Iterator["FakeCluster"]:
        __tracebackhide__ = True
        if not (yield from self._disturbed(planned)):
            raise AssertionError(f'the body never made the request of the round "{planned}"')

    def every(
        self, faults: Collection[str], verb: str | Collection[str] | None, resource: str | None
    ) -> Iterator["FakeCluster"]:
        __tracebackhide__ = True
        cluster, recording = self._start(), Recording()
        catalog = cluster._instance.server.catalog
        yield from self._round(cluster, recording, recording.__str__)
        chosen = RequestMatcher.of(catalog, verb, resource, None, None)
        rounds = [
            each for each, made in rounds_for(recording.requests) if each.fault in faults and chosen.matches(made)
        ]
        missed = []
        for planned in rounds:
            if not (yield from self._disturbed(planned)):
                missed.append(planned)
        if len(missed) == len(rounds):
            raise AssertionError(_nothing_tried(len(recording.requests), len(rounds)))
        if missed:
            message = f"{len(missed)} of {len(rounds)} faults were not tried, because the body did not repeat a request"
            warnings.warn(f'explore_faults: {message}; the first is "{missed[0]}"', stacklevel=2)

    def _disturbed(self, planned: Round) -> Generator["FakeCluster", None, bool]:
        """Returns whether the fault has hit."""
        __tracebackhide__ = True
        cluster = self._start()
        disturbance = Disturbance(planned, cluster._instance.server.store)
        yield from self._round(cluster, disturbance, disturbance.__str__)
        if disturbance.has_lost_an_update:
            raise AssertionError(
                "an update is lost: after a conflict the client wrote what it had read before, which undoes the "
                f"other writer's change. Read the object again, and change that.\n{disturbance}"
            )
        return disturbance.hit is not None

    def _round(
        self, cluster: "FakeCluster", interceptor: Interceptor, describe: Callable[[], str]
    ) -> Iterator["FakeCluster"]:
        cluster.faults._injector.interceptor = interceptor
        OPEN_ROUNDS[cluster] = describe
        self._round_ends.callback(cluster.close)
        self._round_ends.callback(OPEN_ROUNDS.pop, cluster, None)
        default = self._round_ends.enter_context(ExitStack())
        default.enter_context(cluster.as_service_account(*self._account) if self._account else cluster.as_default())
        try:
            yield cluster
        except GeneratorExit:
            if cluster in OPEN_ROUNDS:
                print(f"explore_faults: the loop has ended early. {describe()}", file=sys.stderr)
            default.close()
            raise
        self._round_ends.close()


def explore(
    original: "FakeCluster",
    faults: str | Collection[str] | None,
    verb: str | Collection[str] | None,
    resource: str | None,
    only: str | None,
) -> Iterator["FakeCluster"]:
    """Raises ValueError for a misspelt option. The resource is looked up later, since the body may define it."""
    chosen = FAULTS if faults is None else [faults] if isinstance(faults, str) else faults
    if unknown := [name for name in chosen if name not in FAULTS]:
        raise ValueError(f"unknown fault {unknown[0]!r}; choose from {', '.join(map(repr, FAULTS))}")
    original.requests.matching(verb)
    planned = None if only is None else Round.parse(only)
    exploration = _Exploration(original._template().start, next(reversed(original._acting), None))
    original._off_loop.callback(exploration.close)
    return exploration.only(planned) if planned else exploration.every(chosen, verb, resource)


def _nothing_tried(requests: int, rounds: int) -> str:
    if rounds:
        cause = "the body did not repeat the requests of the first round"
    elif requests:
        cause = "none of the chosen faults can happen at the chosen requests"
    else:
        cause = "no client sent the round's cluster a request. Use the default cluster, or that one's api_client()"
    return f"explore_faults tried no fault: {cause}"
