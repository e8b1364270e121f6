"""Filter, prioritize, preempt and bind: from the body of a request to the reply."""

import logging
from collections.abc import Sequence
from typing import Any

from schedcore.extender.binder import Binder
from schedcore.extender.messages import MAX_SCORE
from schedcore.extender.requests import BindRequest, Offer, PreemptRequest, Refusal
from schedcore.extender.retries import Retries
from schedcore.predicates.verdict import Predicate, chain, sift
from schedcore.priorities import free_addresses, free_storage
from schedcore.priorities.score import mean
from schedcore.state import ClusterState

log = logging.getLogger(__name__)

_PRIORITIES = (free_addresses.prepare, free_storage.prepare)


class Verbs:
    """Each raises BadMessage."""

    def __init__(self, state: ClusterState, predicates: Sequence[Predicate], binder: Binder, retries: Retries) -> None:
        self._state = state
        self._predicates = predicates
        self._binder = binder
        self._retries = retries

    async def filter(self, body: bytes) -> Any:
        offer = Offer.decode(body)
        check = chain(self._predicates, offer.pod, self._state)
        refused: dict[str, Refusal] = {}
        passed = [node.name for node in sift(check, offer.nodes(self._state), refused, Refusal.of)]
        self._retries.note(offer.pod, () if passed else offer.names)
        return offer.filter_reply(passed, refused)

    async def prioritize(self, body: bytes) -> Any:
        offer = Offer.decode(body)
        score = mean(_PRIORITIES, offer.pod, self._state, MAX_SCORE, packs=self._state.settings.scoring == "pack")
        return [{"Host": node.name, "Score": score(node)} for node in offer.nodes(self._state)]

    async def preempt(self, body: bytes) -> Any:
        """Keeps the nodes that would take the pod once their victims are gone."""
        request, state = PreemptRequest.decode(body), self._state
        check = chain(self._predicates, request.pod, state)
        kept = [
            name
            for name, victims in request.victims.items()
            if check(state.node(name).supposing(removed=state.residents(name, victims.uids))).fits
        ]
        self._retries.note(request.pod, () if kept else list(request.victims))
        return request.reply(kept)

    async def bind(self, body: bytes) -> Any:
        """Raises BindRefused or ApiError too."""
        request = BindRequest.decode(body)
        await self._binder.bind(request)
        log.info("bound %s to %s", request.pod, request.node, extra={"pod": str(request.pod), "node": request.node})
        return {"Error": ""}
