"""Filter, prioritize, preempt and bind: from the body of a request to the reply."""

import logging
import time
from collections.abc import Sequence
from itertools import filterfalse
from typing import Any

from schedcore.extender.binder import Binder
from schedcore.extender.leadership import Leadership
from schedcore.extender.messages import MAX_SCORE
from schedcore.extender.requests import BindRequest, Offer, PreemptRequest, Refusal
from schedcore.extender.reservations import Reservations
from schedcore.extender.retries import Retries
from schedcore.extender.vacancies import Vacancies
from schedcore.model.objects import dig
from schedcore.predicates.verdict import Predicate, chain
from schedcore.priorities import free_addresses, free_storage
from schedcore.priorities.score import mean
from schedcore.state import ClusterState

log = logging.getLogger(__name__)

_PRIORITIES = (free_addresses.prepare, free_storage.prepare)


class Verbs:
    """Each raises BadMessage."""

    def __init__(
        self,
        state: ClusterState,
        predicates: Sequence[Predicate],
        leadership: Leadership,
        binder: Binder,
        reservations: Reservations,
        retries: Retries,
        vacancies: Vacancies,
    ) -> None:
        self._state = state
        self._predicates = predicates
        self._leadership = leadership
        self._binder = binder
        self._reservations = reservations
        self._retries = retries
        self._vacancies = vacancies

    async def filter(self, body: bytes) -> Any:
        """Raises MayNotAct too. A pod with new volumes waits where the answer depends on an earlier pod's node."""
        offer, began = Offer.decode(body), time.monotonic()
        self._reservations.release(offer.pod)
        while True:
            check = chain(self._predicates, offer.pod, self._state)
            refused: dict[str, Refusal] = {}
            fitting = offer.nodes(self._state)
            fitting.sift(check, refused, Refusal.of)
            needs = self._reservations.needed_by(offer.pod) if fitting else None
            contests = self._reservations.contested(offer.pod, fitting)
            if not (needs and needs.makes_volumes and await self._reservations.wait(contests, began)):
                break
        refused |= {name: Refusal(contest.reason, is_curable=False) for name, contest in contests.items()}
        passed = list(filterfalse(refused.__contains__, offer.names))
        if len(passed) > len(fitting.names) - len(contests):
            passed = list(dict.fromkeys(passed))
        # A pod that was never stored, as in a dry run, cannot be placed.
        if passed and needs and dig(offer.pod, "metadata", "resourceVersion"):
            if needs.makes_volumes:  # The scheduler will have them made, and only the leader knows what is left.
                self._leadership.require()
            self._reservations.reserve(offer.pod, needs, passed)
        self._retries.note_filter(offer.pod, () if passed else offer.names)
        return offer.filter_reply(passed, refused)

    async def prioritize(self, body: bytes) -> Any:
        offer = Offer.decode(body)
        score = mean(_PRIORITIES, offer.pod, self._state, MAX_SCORE, packs=self._state.settings.scoring == "pack")
        nodes = offer.nodes(self._state).nodes(dict.fromkeys(offer.names))
        return [{"Host": node.name, "Score": score(node)} for node in nodes]

    async def preempt(self, body: bytes) -> Any:
        """Keeps the nodes that would take the pod once their victims are gone, and none if it needs no victim."""
        request, state = PreemptRequest.decode(body), self._state
        check = chain(self._predicates, request.pod, state)
        kept = [
            name
            for name, victims in request.victims.items()
            if check(state.node(name).with_pods(removed=state.residents(name, victims.uids))).fits
        ]
        refused_on = self._retries.take_filter_refusal(request.pod)
        if kept and refused_on and await self._vacancies.may_exist(request.pod, refused_on):
            self._retries.note_unanswered(request.pod)
            return request.reply(())
        self._retries.note_preemption(request.pod, () if kept else list(request.victims))
        return request.reply(kept)

    async def bind(self, body: bytes) -> Any:
        """Raises BindRefused, MayNotAct or ApiError too."""
        request = BindRequest.decode(body)
        await self._binder.bind(request)
        log.info("bound %s to %s", request.pod, request.node, extra={"pod": str(request.pod), "node": request.node})
        return {"Error": ""}
