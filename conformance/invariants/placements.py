"""Judges what an extender let happen in one step."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from conformance.invariants import Violation, storage
from conformance.invariants.addresses import ADDRESS, NETWORK
from conformance.invariants.fit import extender_answer, is_schedulers_turn, scheduler_accepts
from conformance.invariants.objects import OPEN, Obj, View, annotation, condition, get, key, name, node_of, uid

_INVENTORY = {"Host": "hosts", "Network": "networks"}


class Placements:
    """Follows one cluster from step to step.

    An extender that only filters does not learn where a pod went before it is asked about the next. So unless it
    `binds`, a pod is held only against those that had their node before it was created.
    """

    def __init__(self, binds: bool, is_core: bool) -> None:
        self._binds, self._is_core = binds, is_core
        self._before = View()
        self._written: Sequence[Obj] = ()
        self._is_disturbed = False
        self._placed_earlier: dict[str, Collection[str]] = {}
        """For each waiting pod, the pods that had their node before it was created."""

    def begin(self, written: Sequence[Obj], is_disturbed: bool) -> None:
        """A step is about to write or delete these objects."""
        self._written, self._is_disturbed = written, is_disturbed

    def end(self, now: View) -> None:
        self._placed_earlier = {uid(pod): self._earlier_than(pod) for pod in now.pods if not node_of(pod)}
        self._before = now

    def lasting_violations(self, now: View) -> Iterator[Violation]:
        placed = self._placed_before()
        new = [pod for pod in now.live_pods if node_of(pod) and uid(pod) not in placed]
        scheduled = [pod for pod in new if not self._came_with_its_node(pod)]
        for pod in scheduled:
            rivals = {*placed, *map(uid, scheduled)} if self._binds else self._earlier_than(pod)
            yield from self._judge_placement(pod, now, rivals)
        if not (self._is_disturbed or self._may_change_under_a_pod()):
            yield from self._judge_volumes(now, scheduled)

    def waiting_pods_that_fit(self, now: View) -> Iterator[tuple[Obj, str]]:
        """Each with a description."""
        for pod in filter(is_schedulers_turn, now.live_pods):
            nodes = (name(node) for node in now.nodes if scheduler_accepts(pod, node, now))
            if node := next((each for each in nodes if extender_answer(pod, each, now, self._is_core).fits), None):
                said = condition(pod, "PodScheduled").get("message", "nothing")
                yield pod, f"pod {key(pod)} fits on {node}, and waits; the scheduler says: {said}"

    def _placed_before(self) -> set[str]:
        return {uid(pod) for pod in self._before.pods if node_of(pod)}

    def _earlier_than(self, pod: Obj) -> Collection[str]:
        return self._placed_earlier.get(uid(pod), self._placed_before())

    def _came_with_its_node(self, pod: Obj) -> bool:
        return any(
            node_of(each) and key(each) == key(pod) if each["kind"] == "Pod" else name(pod).startswith(f"{name(each)}-")
            for each in self._written
            if each["kind"] == "Pod" or get(each, "spec", "template", "spec", "nodeName")
        )

    def _may_change_under_a_pod(self) -> bool:
        """Whether the step writes to the inventory while some pod may be on its way to a node."""
        has_pods = any(map(is_schedulers_turn, self._before.live_pods))
        for written in self._written:
            if has_pods and written["kind"] in _INVENTORY:
                return True
            has_pods = has_pods or written["kind"] == "Pod" or bool(get(written, "spec", "template"))
        return False

    def _inventories(self, now: View) -> list[View]:
        """The present objects with each inventory of the step, the last one first. None are known if it wrote twice."""
        changes = [(each["kind"], name(each)) for each in self._written if each["kind"] in _INVENTORY]
        if len(set(changes)) < len(changes):
            return []
        views = [replace(now, hosts=self._before.hosts, networks=self._before.networks)]
        for kind, which in changes:
            others = [each for each in getattr(views[0], _INVENTORY[kind]) if name(each) != which]
            changed = [each for each in getattr(now, _INVENTORY[kind]) if name(each) == which]
            fields: Obj = {_INVENTORY[kind]: others + changed}
            views.insert(0, replace(views[0], **fields))
        return views

    def _judge_placement(self, pod: Obj, now: View, rivals: Collection[str]) -> Iterator[Violation]:
        where, address = f"pod {key(pod)} is on {node_of(pod)}", annotation(pod, ADDRESS)
        others = [each for each in now.pods if uid(each) in rivals]
        views = [replace(view, pods=others, stateful_sets=[]) for view in self._inventories(now)]
        answers = (extender_answer(pod, node_of(pod), view, self._is_core) for view in views)
        if (last := next(answers, OPEN)).fits is False and all(each.fits is False for each in answers):
            yield Violation("unique-addresses" if last.is_held else "wishes-met", f"{where}, but {last.reason}")
        known = (each for each in (*self._before.pods, *self._written) if each.get("kind", "Pod") == "Pod")
        asked = next((annotation(each, ADDRESS) for each in known if key(each) == key(pod)), "")
        if asked and asked != address:
            yield Violation("wishes-met", f"{where} with the address {address or 'left out'}, but it asked for {asked}")
        if self._binds and annotation(pod, NETWORK) and not (address or get(pod, "spec", "hostNetwork")):
            yield Violation("wishes-met", f"{where}, but it was given no address in {annotation(pod, NETWORK)}")

    def _judge_volumes(self, now: View, scheduled: list[Obj]) -> Iterator[Violation]:
        """The provisioner refuses a volume that would overfill a pool, and says so in an event."""
        waiting = list(filter(is_schedulers_turn, now.live_pods))
        contenders = [*waiting, *scheduled]
        if not self._binds and sum(bool(storage.claims_of(pod, now)) for pod in contenders) > 1:
            return
        refused, claims = (
            {get(event, "involvedObject", "uid") for event in self._before.events},
            set(map(uid, now.claims)),
        )
        for event in now.events:
            if (claim := event["involvedObject"]).get("uid") in claims - refused:
                found = f"the provisioner refused claim {claim['namespace']}/{claim['name']}: {event['message']}"
                yield Violation("no-overfilled-pool", found)
        old = set(map(uid, self._before.volumes))
        for pod in waiting:
            others = [each for each in contenders if each is not pod]
            shared = {which for each in others for which in storage.claims_of(each, now)}
            volumes = filter(None, (storage.volume_of(which, now) for which in storage.claims_of(pod, now)))
            host = next(filter(None, (storage.host_of(each) for each in volumes if uid(each) not in old)), None)
            if not host or shared & storage.claims_of(pod, now).keys():
                continue
            # An address that another pod names is that pod's, even if it came while the volumes were being made.
            named = [*self._written, *(each for each in self._before.pods if not node_of(each))]
            has_rival = any(annotation(get(each, "spec", "template") or each, ADDRESS) for each in named)
            answer = storage.storage_answer(pod, host, now) if has_rival else extender_answer(pod, host, now, False)
            if answer.fits is False:
                yield Violation("no-stranded-pod", f"pod {key(pod)} is tied to {host} by a volume, but {answer.reason}")
