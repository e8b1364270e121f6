"""One step of a StatefulSet: create the missing pods, delete the condemned ones, and then replace one outdated pod."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from fakecluster.controllers.history import REVISION_LABEL, HistoryController, revision_label, template_in
from fakecluster.controllers.statefulset import identity
from fakecluster.controllers.statefulset.members import Members
from fakecluster.controllers.workload import BURST_REPLICAS
from fakecluster.runtime import lookups
from fakecluster.runtime.controller import Watch, until_next
from fakecluster.runtime.edits import owners_of, save, with_counts, with_fields, with_labels
from schedcore.kube.api import ApiError
from schedcore.model import pods
from schedcore.model.objects import Key, Obj, dig, is_deleting, key_of, name_of, reference_to
from schedcore.model.resources import CLAIMS, PODS, STATEFUL_SETS


class _Revisions(NamedTuple):
    current: Obj
    """The revision that all pods had before the present rollout."""
    update: Obj


class StatefulSetController(HistoryController):
    component = "statefulset-controller"
    resource = STATEFUL_SETS

    def pods_wanted(self, workload: Obj) -> int:
        return int(workload["spec"]["replicas"])

    def watches(self) -> Iterable[Watch]:
        return (
            *super().watches(),
            Watch(CLAIMS, self._waiting_for_name),
            Watch(PODS, self._waiting_for_name, is_pure=True),
        )

    def _waiting_for_name(self, old: Obj | None, new: Obj | None) -> Iterable[Key]:
        """A StatefulSet may have been waiting for the name of this claim or pod to be free."""
        if new or not old or not name_of(old).rpartition("-")[2].isdecimal():
            return ()
        stem, _, ordinal = name_of(old).rpartition("-")
        in_namespace = lookups.in_namespace(self.lister, STATEFUL_SETS, key_of(old).namespace)
        waiting = [each for each in in_namespace if stem.endswith(name_of(each))]
        for each in waiting:  # A pending pod gets its claim back.
            self.look_again(each, identity.key_at(each, int(ordinal)))
        return map(key_of, waiting)

    def describe(self, verb: str, workload: Obj, pod: Obj, error: ApiError | None = None) -> str:
        outcome = f"failed error: {error}" if error else "successful"
        return f"{verb} Pod {name_of(pod)} in StatefulSet {name_of(workload)} {outcome}"

    async def reconcile(self, key: Key) -> float | None:
        stateful_set, now = self.lister.get(STATEFUL_SETS, key), self.clock.now()
        if stateful_set is None or is_deleting(stateful_set):
            return None
        history = await self.history(stateful_set, "controller.kubernetes.io/hash")
        current = (each for each in history if name_of(each) == stateful_set["status"].get("currentRevision"))
        revisions = _Revisions(next(current, history[-1]), history[-1])
        members = await self.claim_pods(stateful_set, Members, now)
        await save(self.api, STATEFUL_SETS, stateful_set, _counted(stateful_set, members, revisions), "status")
        wanted, ordered = identity.ordinals(stateful_set), stateful_set["spec"]["podManagementPolicy"] != "Parallel"
        for ordinal, pod in sorted(members.unvisited.items()):
            pod = await self._maintain(stateful_set, pod, ordinal)
            if not ordered and (ordinal in wanted or pods.is_finished(pod)):
                await self._process_replica(stateful_set, ordinal, pod, revisions)
            del members.unvisited[ordinal]
        members.unvisited = {}
        if await (self._scale_in_order if ordered else self._scale_at_once)(stateful_set, members, revisions):
            await self._update_one(stateful_set, members, revisions)
        unused = [each for each in history if each not in revisions and not members.groups["has", name_of(each)]]
        await self.trim(stateful_set, unused)
        return until_next(now, [members.next_available])

    async def _scale_in_order(self, stateful_set: Obj, members: Members, revisions: _Revisions) -> bool:
        """Returns whether a rollout may go on."""
        wanted = identity.ordinals(stateful_set)
        if (unhealthy := next(members.healthy.gaps(wanted), None)) is not None:
            await self._process_replica(stateful_set, unhealthy, members.pod(unhealthy), revisions)
            return False
        if (condemned := next(members.present.outside(wanted), None)) is None:
            return True
        # The highest ordinal is deleted if its pod is healthy, or if all the lower ones are.
        unhealthy = members.present.count_outside(wanted) - members.healthy.count_outside(wanted)
        if condemned in members.healthy or unhealthy == 1:
            await self._remove(stateful_set, members.pod(condemned))
        return False

    async def _scale_at_once(self, stateful_set: Obj, members: Members, revisions: _Revisions) -> bool:
        wanted = identity.ordinals(stateful_set)
        missing = (each for each in members.present.gaps(wanted) if not self._has_stale_claim(stateful_set, each))
        for ordinal in islice(missing, BURST_REPLICAS):
            await self._process_replica(stateful_set, ordinal, None, revisions)
        for ordinal in members.staying.outside(wanted):
            await self._remove(stateful_set, members.pod(ordinal))
        return True

    async def _update_one(self, stateful_set: Obj, members: Members, revisions: _Revisions) -> None:
        """Replace the highest outdated pod, once all above it are healthy."""
        strategy, update = stateful_set["spec"]["updateStrategy"], name_of(revisions.update)
        if strategy["type"] == "RollingUpdate":
            span = identity.ordinals(stateful_set)[dig(strategy, "rollingUpdate", "partition") or 0 :]
            ordinal = members.healthy_at(update).last_gap(span) if span else None
            pod = None if ordinal is None else members.pod(ordinal)
            if pod and revision_label(pod) != update and not pods.is_finished(pod):
                await self._remove(stateful_set, pod)

    async def _process_replica(self, stateful_set: Obj, ordinal: int, pod: Obj | None, revisions: _Revisions) -> None:
        """Create a missing pod, delete a finished one, or create the claims that a pending one lacks."""
        if pod is None:
            if not self._has_stale_claim(stateful_set, ordinal):
                revision = revisions.current if _keeps_current_revision(stateful_set, ordinal) else revisions.update
                pod = with_labels(
                    self.new_pod(stateful_set, template_in(revision)), {REVISION_LABEL: name_of(revision)}
                )
                pod = identity.with_identity(pod, stateful_set, ordinal)
                try:
                    await self._create_claims(stateful_set, ordinal)
                except ApiError as error:
                    await self.note_refusal(stateful_set, pod, error)
                    raise
                await self.create_pod(stateful_set, pod)
        elif pods.is_finished(pod):
            await self._remove(stateful_set, pod)
        elif pod["status"].get("phase") == "Pending":
            await self._create_claims(stateful_set, ordinal)

    async def _remove(self, stateful_set: Obj, pod: Obj | None) -> None:
        if pod and not is_deleting(pod):
            await self.delete_pod(stateful_set, pod)

    async def _maintain(self, stateful_set: Obj, pod: Obj, ordinal: int) -> Obj:
        """Keep a pod's labels, and the owners of its claims, as they should be."""
        for claim in self._stored_claims(stateful_set, ordinal):
            await save(self.api, CLAIMS, claim, identity.with_retention_owners(claim, stateful_set, pod))
        return await save(self.api, PODS, pod, identity.labelled(pod, ordinal))

    def _stored_claims(self, stateful_set: Obj, ordinal: int) -> list[Obj]:
        keys = map(key_of, identity.claims_of(stateful_set, ordinal).values())
        return [claim for key in keys if (claim := self.lister.get(CLAIMS, key))]

    def _has_stale_claim(self, stateful_set: Obj, ordinal: int) -> bool:
        """Whether a claim of the previous pod of this name is being deleted, or is about to be."""
        predecessor = ("Pod", f"{name_of(stateful_set)}-{ordinal}")
        return any(
            is_deleting(claim) or predecessor in [(each["kind"], each["name"]) for each in owners_of(claim)]
            for claim in self._stored_claims(stateful_set, ordinal)
        )

    async def _create_claims(self, stateful_set: Obj, ordinal: int) -> None:
        name, about = name_of(stateful_set), reference_to(stateful_set)
        for claim in identity.claims_of(stateful_set, ordinal).values():
            if self.lister.get(CLAIMS, key_of(claim)) is None:
                what = f"create Claim {name_of(claim)}"
                try:
                    await self.api.create(CLAIMS, claim)
                except ApiError as error:
                    message = f"{what} for Pod {name}-{ordinal} in StatefulSet {name} failed error: {error}"
                    await self.recorder.warning(about, "FailedCreate", message)
                    raise ApiError(
                        error.code, error.reason, f"failed to create PVC {name_of(claim)}: {error}"
                    ) from None
                await self.recorder.normal(
                    about, "SuccessfulCreate", f"{what} Pod {name}-{ordinal} in StatefulSet {name} success"
                )


def _keeps_current_revision(stateful_set: Obj, ordinal: int) -> bool:
    """Whether a new pod gets the current revision. With no partition, those that a rollout has not reached do."""
    strategy = stateful_set["spec"]["updateStrategy"]
    unreached = stateful_set["status"].get("currentReplicas", 0) if strategy["type"] == "RollingUpdate" else 0
    return ordinal in identity.ordinals(stateful_set)[: strategy.get("rollingUpdate", {}).get("partition", unreached)]


def _counted(stateful_set: Obj, members: Members, revisions: _Revisions) -> Obj:
    spec, (current, update), count = stateful_set["spec"], map(name_of, revisions), members.groups.count
    ready, updated = count("ready"), count(("stays at", update))
    if spec["updateStrategy"]["type"] == "RollingUpdate" and min(updated, ready) >= spec["replicas"]:
        current = update
    counted = with_fields(
        stateful_set,
        "status",
        observedGeneration=stateful_set["metadata"]["generation"],
        replicas=len(members.groups),
        availableReplicas=count("available"),
        currentRevision=current,
        updateRevision=update,
        collisionCount=stateful_set["status"].get("collisionCount", 0),
    )
    return with_counts(
        counted, readyReplicas=ready, currentReplicas=count(("stays at", current)), updatedReplicas=updated
    )
