"""Has kube-scheduler try a refused pod again when a node has room, which it would not notice for five minutes.

Either the node has come to have room, or it was not offered. In a large cluster kube-scheduler offers only a sample of
the nodes, and each attempt takes up where the last one ended, so some more attempts come round to every node.
"""

import asyncio
import logging
import math
import random
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from schedcore.extender.leadership import Leadership
from schedcore.extender.reservations import Reservations
from schedcore.extender.touch import touch
from schedcore.kube.api import Api, ApiError
from schedcore.kube.informer import Informers
from schedcore.model import pods
from schedcore.model.objects import Obj, annotations_of, dig, is_deleting, key_of, labels_of, uid_of
from schedcore.model.resources import CLAIMS, HOSTS, NETWORKS, NODES, PODS, STATEFUL_SETS, STORAGE_CLASSES, VOLUMES
from schedcore.predicates import cordon, node_affinity, taints
from schedcore.state import ClusterState

log = logging.getLogger(__name__)

_MOST_REMEMBERED = 20_000
_PAUSE_SECONDS = 0.05
"""Between two passes, so that a burst of changes makes few of them."""
_PAUSE_AFTER_FAILURE = 2
_OUR_WORDS = re.compile(r"\d \[?(Network |Host |Not found candidate host|Out of local storage)")
"""How a refusal by an earlier leader shows in the scheduler's message."""

_SMALLEST_SAMPLE = 100
_ROUNDS = 8
"""How often to go round the cluster for a node that is never offered, which the scheduler's own rules may explain."""
_LONGEST_PAUSE_SECONDS = 30
_NEVER_OFFERED = (cordon.prepare, taints.prepare, node_affinity.prepare)


@dataclass(eq=False)
class _Refusal:
    pod: Obj
    nodes: Collection[str] | None
    """Where it was refused. None if it got no verdict, and is owed another attempt whatever fits."""
    sample_size: int = 0
    """Zero if every node that the scheduler would take was offered."""
    fitting: set[str] = field(default_factory=set)
    """The nodes for whose sake it has been retried, and `attempts` is how often."""
    attempts: int = 0
    is_paused: bool = False
    is_retried: bool = False
    is_from_filter: bool = False
    """Until the next preempt call."""


class Retries:
    def __init__(self, api: Api, informers: Informers, state: ClusterState, reservations: Reservations) -> None:
        self._api = api
        self._informers = informers
        self._state = state
        self._reservations = reservations
        self._refused: dict[str, _Refusal] = {}
        self._to_judge: set[str] | None = None
        """None stands for all."""
        self._due = asyncio.Event()
        for resource in (HOSTS, NETWORKS, STORAGE_CLASSES, CLAIMS, VOLUMES):
            informers.subscribe(resource, lambda old, new: self.reconsider())
        informers.subscribe(NODES, self._on_change_of(lambda node: (labels_of(node), node.get("spec"))))
        informers.subscribe(STATEFUL_SETS, self._on_change_of(lambda each: (each["spec"], is_deleting(each))))
        informers.subscribe(PODS, self._on_pod)
        reservations.subscribe(self.reconsider)

    def note_filter(self, pod: Obj, refused_on: Collection[str]) -> None:
        """`refused_on` is empty if some node passed."""
        earlier = self._refused.pop(uid_of(pod), None) or _Refusal(pod, ())
        if not refused_on:
            return
        refusal = _Refusal(pod, refused_on, fitting=earlier.fitting.difference(refused_on), attempts=earlier.attempts)
        refusal.is_from_filter = True
        self._remember(refusal)
        # A smaller offer is a sample only if another extender has thinned it out, and then no two are the same.
        may_be_sample = len(refused_on) >= _SMALLEST_SAMPLE or set(refused_on) != set(earlier.nodes or ())
        if may_be_sample and len(self._state.nodes) > max(len(refused_on), _SMALLEST_SAMPLE):
            refusal.sample_size, refusal.is_paused = max(len(refused_on), _SMALLEST_SAMPLE), True
            # Pods that are retried in a fixed order could each be given the same sample for ever.
            pause = random.uniform(0, min(2 ** self._rounds(refusal) - 1, _LONGEST_PAUSE_SECONDS))
            asyncio.get_running_loop().call_later(pause, self._resume, refusal)

    def take_filter_refusal(self, pod: Obj) -> Collection[str]:
        """The nodes that the filter last refused. They are given once, as later attempts may not reach the filter."""
        refusal = self._refused.get(uid_of(pod))
        if not (refusal and refusal.is_from_filter):
            return ()
        refusal.is_from_filter = False
        return refusal.nodes or ()

    def note_preemption(self, pod: Obj, refused_on: Collection[str]) -> None:
        """These nodes count besides those that the filter has refused in the same attempt."""
        refusal = self._refused.get(uid_of(pod))
        if not refused_on:
            self._refused.pop(uid_of(pod), None)
        elif refusal and not refusal.is_retried:
            refusal.nodes = refusal.nodes and {*refusal.nodes, *refused_on}
        else:
            self._remember(_Refusal(pod, refused_on))

    def note_unanswered(self, pod: Obj) -> None:
        """The pod is retried as soon as the extender is ready."""
        self._remember(refusal := _Refusal(pod, None))
        self._resume(refusal)

    def reconsider(self) -> None:
        self._to_judge = None
        self._due.set()

    async def run(self, leadership: Leadership, on_retry: Callable[[], None]) -> None:
        term = 0
        while True:
            await leadership.acquired()
            if term != leadership.term:
                term = leadership.term
                self._recall()
            uids, self._to_judge = list(self._refused if self._to_judge is None else self._to_judge), set()
            self._due.clear()
            try:
                for uid in uids:
                    await asyncio.sleep(0)  # The scheduler's calls come first.
                    await leadership.acquired()
                    if (refusal := self._refused.get(uid)) and self._deserves_retry(refusal):
                        await touch(self._api, refusal.pod)
                        refusal.is_retried = True
                        on_retry()
            except ApiError as error:
                log.warning("cannot ask for a pod to be tried again: %s", error)
                self.reconsider()
                await asyncio.sleep(_PAUSE_AFTER_FAILURE)
            await self._due.wait()
            await asyncio.sleep(_PAUSE_SECONDS)

    def _recall(self) -> None:
        for pod in filter(pods.awaits_node, self._informers.all(PODS)):
            if _OUR_WORDS.search((pods.unschedulable_condition(pod) or {}).get("message", "")):
                self._refused.setdefault(uid_of(pod), _Refusal(pod, self._state.nodes.keys()))
        self.reconsider()

    def _remember(self, refusal: _Refusal) -> None:
        if uid := uid_of(refusal.pod):
            self._refused[uid] = refusal
            if len(self._refused) > _MOST_REMEMBERED:
                del self._refused[next(iter(self._refused))]

    def _resume(self, refusal: _Refusal) -> None:
        refusal.is_paused = False
        if self._to_judge is not None:
            self._to_judge.add(uid_of(refusal.pod))
        self._due.set()

    def _rounds(self, refusal: _Refusal) -> int:
        size = refusal.sample_size
        return refusal.attempts // math.ceil((len(self._state.nodes) or 1) / size) if size else 0

    def _deserves_retry(self, refusal: _Refusal) -> bool:
        if refusal.is_retried or refusal.nodes is None:
            return not refusal.is_retried
        try:
            fitting = self._reservations.fitting(refusal.pod, refusal.nodes)
            if refusal.sample_size:
                fitting |= self._reservations.fitting(refusal.pod, self._state.nodes, *_NEVER_OFFERED)
        except Exception:  # A faulty rule must not end the retries of all other pods.
            log.exception("could not judge %s again", key_of(refusal.pod))
            return False
        is_news, refusal.fitting = not fitting <= refusal.fitting, fitting
        if not (is_news or (fitting and not refusal.is_paused and self._rounds(refusal) < _ROUNDS)):
            return False
        refusal.attempts = 1 if is_news else refusal.attempts + 1
        return True

    def _on_change_of(self, aspect: Callable[[Obj], object]) -> Callable[[Obj | None, Obj | None], None]:
        def on_change(old: Obj | None, new: Obj | None) -> None:
            if not (old and new) or aspect(old) != aspect(new):
                self.reconsider()

        return on_change

    def _on_pod(self, old: Obj | None, new: Obj | None) -> None:
        if old and not (new and pods.awaits_node(new) and uid_of(new) == uid_of(old)):
            self._refused.pop(uid_of(old), None)
        if old and not new and (node := pods.node_of(old)):
            for refusal in self._refused.values():  # The scheduler's own rules may now let the node be offered.
                refusal.fitting.discard(node)
        # The scheduler hears of most of this too, but may ask us before we have.
        if old and (new is None or self._holdings(old) != self._holdings(new)):
            self.reconsider()

    def _holdings(self, pod: Obj) -> object:
        """All of a pod that bears on the addresses that it keeps from others."""
        settings, annotations = self._state.settings, annotations_of(pod)
        named = annotations.get(settings.ip_annotation), annotations.get(settings.network_annotation)
        return any(named) and (named, is_deleting(pod), dig(pod, "status", "podIP"))
