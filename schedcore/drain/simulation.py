"""Goes through a drain: evict what the budgets allow, schedule the replacements, and again until nothing changes.

kubectl retries a refused eviction for ever, so a pod blocks only if its budget never recovers.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from schedcore.admission import arrival, manifests
from schedcore.drain import budgets, owners
from schedcore.drain.scheduling import Choice, Scheduler
from schedcore.model import pods, volumes
from schedcore.model.objects import Key, Obj, dig, key_of, name_of
from schedcore.model.resources import CLAIMS, NODES, PODS, VOLUMES
from schedcore.model.times import timestamp
from schedcore.predicates.verdict import Predicate
from schedcore.state import ClusterState


@dataclass
class Successor:
    """A pod that waits for a node, or has got one during the drain."""

    pod: Obj
    becomes_ready: bool
    """The replacement of a pod that is not ready is not expected to do better."""
    is_created: bool = True
    """False for the stand-in of a pod that has no controller."""
    node: str = ""
    victims: list[Key] = field(default_factory=list)


class Simulation:
    """It changes the state that it is given."""

    def __init__(
        self, state: ClusterState, node: Obj, all_pods: Sequence[Obj], predicates: Sequence[Predicate]
    ) -> None:
        self.successors: dict[Key, Successor] = {}
        self._state = state
        self._node = node
        self._all_pods = all_pods
        self._budgets = budgets.Budgets(state, all_pods)
        self._scheduler = Scheduler(state, predicates, name_of(node))
        self._terminating: list[Obj] = []
        self._hopeless: set[object] = set()
        """The groups of waiting pods for which there is no room, until a pod next comes or goes."""

    def drain(self, evicted: Sequence[Obj], terminating: Iterable[Obj]) -> dict[Key, str]:
        """Gives the pods that are never evicted, each with why. `terminating` are those of the other nodes."""
        for pod in filter(self._waits_for_room, self._all_pods):
            self.successors[key_of(pod)] = Successor(pod, becomes_ready=True)
        self._hopeless.clear()
        self._state.observe(NODES, self._node, arrival.cordoned(self._node))
        for pod in terminating:
            self._remove(pod)
        left = {key_of(pod): pod for pod in evicted}
        while True:
            for key, pod in list(left.items()):
                if key in self.successors:  # It has been preempted.
                    del left[key]
                elif not self._budgets.refusal(pod):
                    self._remove(left.pop(key))
            # A replacement is first tried while the old pods still terminate, and so count for affinity and ports.
            placed_early = self._schedule(is_early=True)
            while self._terminating:
                self._state.observe(PODS, self._terminating.pop(), None)
                self._hopeless.clear()
            if not (self._schedule(is_early=False) or placed_early):
                return {key: self._budgets.refusal(pod) or "" for key, pod in left.items()}

    def room_elsewhere(self, successor: Successor) -> Choice:
        """Where a pod that has not moved would have room now. It then counts there."""
        self._state.observe(PODS, successor.pod, None)
        pod = pods.unplaced(successor.pod)
        choice = self._scheduler.choose(pod, may_return=False)
        if choice.node:
            self._scheduler.bind(pod, choice.node)
        return choice

    def awaited_by(self, successor: Successor) -> Key | None:
        """The earlier member of its StatefulSet that is not ready, and so keeps the pod from being created."""
        pod = successor.pod
        if successor.node or pods.unschedulable_condition(pod) or not owners.starts_in_order(pod, self._state):
            return None
        earlier = (
            each for each in self._owned[owners.identity_of(pod)] if owners.ordinal_of(each) < owners.ordinal_of(pod)
        )
        return next((key_of(each) for each in earlier if not self._is_healthy(each)), None)

    @cached_property
    def _by_key(self) -> dict[Key, Obj]:
        return {key_of(pod): pod for pod in self._all_pods}

    @cached_property
    def _owned(self) -> dict[object, list[Obj]]:
        by_owner = defaultdict[object, list[Obj]](list)
        for pod in self._all_pods:
            by_owner[owners.identity_of(pod)].append(pod)
        return by_owner

    def _is_healthy(self, pod: Obj) -> bool:
        successor = self.successors.get(key_of(pod))
        return bool(successor.node and successor.becomes_ready) if successor else budgets.is_healthy(pod)

    def _waits_for_room(self, pod: Obj) -> bool:
        """A pod that the scheduler refuses though the rules have room for it is held by something else."""
        if pods.node_of(pod) or not (pods.is_active(pod) and pods.unschedulable_condition(pod)):
            return False
        return bool(pods.nominated_node(pod)) or not self._choose(pod).node

    def _choose(self, pod: Obj) -> Choice:
        """A cluster may have thousands of pods that waited before the drain. One answers for its siblings."""
        if pods.node_of(pod):
            return Choice(pods.node_of(pod))
        if not pods.unschedulable_condition(pod):
            return self._scheduler.choose_or_preempt(pod)
        group = owners.identity_of(pod) or key_of(pod), *volumes.named_claims(pod)
        choice = Choice() if group in self._hopeless else self._scheduler.choose_or_preempt(pod)
        if not choice.node:
            self._hopeless.add(group)
        return choice

    def _remove(self, pod: Obj) -> None:
        key = key_of(pod)
        self._hopeless.clear()
        if was_healthy := self._is_healthy(pod):
            self._budgets.lose(pod)
        self._state.observe(PODS, pod, None)
        if dig(pod, "spec", "terminationGracePeriodSeconds") != 0:
            self._terminating.append(_while_terminating(pod))
            self._state.observe(PODS, None, self._terminating[-1])
        if owners.needs_no_replacement(pod, self._state):
            self._delete_ephemeral_claims(pod)
            return
        new = self._renew_ephemeral_claims(pod, owners.replacement(pod, self._state))
        is_created = owners.identity_of(pod) is not None
        self.successors[key] = Successor(new, was_healthy or not pods.is_active(pod), is_created)
        if is_created:
            self._state.observe(PODS, None, pods.unplaced(new))

    def _delete_ephemeral_claims(self, pod: Obj) -> None:
        for key, template in volumes.claims_of(pod):
            if template is not None and (claim := self._state.storage.claims.get(key)):
                volume = self._state.storage.volume_of(claim)
                self._state.observe(CLAIMS, claim, None)
                if dig(volume, "spec", "persistentVolumeReclaimPolicy") == "Delete":
                    self._state.observe(VOLUMES, volume, None)

    def _renew_ephemeral_claims(self, old: Obj, pod: Obj) -> Obj:
        """The new pod comes back without the volumes that are provisioned at once: nothing tells where they lie."""
        self._delete_ephemeral_claims(old)
        classes, immediate = self._state.storage_classes, set()
        for key, template in volumes.claims_of(pod):
            if template is not None:
                claim = manifests.ephemeral_claim(pod, key, template, classes.values())
                if volumes.waits_for_consumer(classes.get(volumes.class_of(claim) or "")):
                    self._state.observe(CLAIMS, None, claim)
                else:
                    immediate.add(key.name.removeprefix(f"{key_of(pod).name}-"))
        kept = [volume for volume in pod["spec"].get("volumes", ()) if volume["name"] not in immediate]
        return pod | {"spec": pod["spec"] | {"volumes": kept}}

    def _schedule(self, is_early: bool) -> bool:
        """One pass over the queue, by priority and then by age. Tells whether any pod got a node."""
        queue = [each for each in self.successors.values() if each.is_created and not each.node]
        queue.sort(key=lambda each: -pods.priority_of(each.pod))
        for successor in queue:
            pod = successor.pod
            if (is_early and owners.keeps_its_name(pod)) or self.awaited_by(successor):
                continue
            choice = self._choose(pod)
            for key in choice.victims:
                self._remove(self.successors[key].pod if key in self.successors else self._by_key[key])
            if choice.node:
                self._hopeless.clear()
                successor.pod = self._scheduler.bind(pod, choice.node)
                successor.node, successor.victims = choice.node, list(choice.victims)
                if successor.becomes_ready:
                    self._budgets.gain(pod)
        return any(each.node for each in queue)


def _while_terminating(pod: Obj) -> Obj:
    """A stand-in with a UID of its own, since the replacement has the pod's. Nothing needs to preempt it."""
    metadata = pod["metadata"] | {"uid": f"terminating {key_of(pod)}", "deletionTimestamp": timestamp(0)}
    return pod | {"metadata": metadata, "spec": pod["spec"] | {"priority": 2**31}}
