"""Calls an extender over HTTP. As `pkg/scheduler/extender.go`."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from typing import TypeVar

import aiohttp
import msgspec

from fakecluster.runtime.outbound import waiting
from fakecluster.scheduler.framework import Strict
from fakecluster.schema.builtin import conform
from fakecluster.schema.paths import Mismatch
from schedcore.cache.node_info import NodeInfo, NodeUsage
from schedcore.extender.caller import (
    FilterReply,
    bind_request,
    embedded,
    offer_request,
    preempt_request,
    read_bind_error,
    read_scores,
    read_victims,
)
from schedcore.extender.messages import BadMessage, decode
from schedcore.kube.lister import Lister
from schedcore.model import pods
from schedcore.model.objects import Obj, dig
from schedcore.model.resources import PODS
from schedcore.model.times import parse_duration
from schedcore.predicates.verdict import Outcome, Verdict, unfit, unresolvable
from schedcore.preemption import Candidate
from schedcore.state import ClusterState

_Reply = TypeVar("_Reply")
_NODE = {"$ref": "io.k8s.api.core.v1.Node"}


class ManagedResource(Strict, frozen=True):
    name: str
    ignored_by_scheduler: bool = False


class ExtenderConfig(Strict, frozen=True):
    url_prefix: str
    filter_verb: str = ""
    prioritize_verb: str = ""
    bind_verb: str = ""
    weight: int = 0
    http_timeout: str = "5s"
    node_cache_capable: bool = False
    managed_resources: tuple[ManagedResource, ...] = ()
    ignorable: bool = False
    enable_https: bool = msgspec.field(name="enableHTTPS", default=False)
    preempt_verb: str = ""

    def __post_init__(self) -> None:
        parse_duration(self.http_timeout)
        if self.enable_https or not self.url_prefix.startswith("http://"):
            raise ValueError("fakecluster calls extenders over plain HTTP only, so urlPrefix must start with http://")
        if self.prioritize_verb and self.weight <= 0:
            raise ValueError("an extender with a prioritizeVerb must have a positive weight")


class ExtenderError(Exception):
    """Fails the scheduling attempt. The text becomes the pod's message."""


class ExtenderClient:
    def __init__(self, config: ExtenderConfig, session: Callable[[], aiohttp.ClientSession]) -> None:
        self.config = config
        self.name = config.url_prefix
        self._session = session

    def ignoring_errors(self) -> AbstractContextManager[None]:
        """Suppresses an ExtenderError, if the extender is ignorable."""
        return suppress(ExtenderError) if self.config.ignorable else nullcontext()

    def is_interested(self, pod: Obj) -> bool:
        managed = {resource.name for resource in self.config.managed_resources}
        return not managed or any(
            managed.intersection(dig(container, "resources", section) or ())
            for container in pods.all_containers(pod)
            for section in ("requests", "limits")
        )

    async def filter(self, pod: Obj, nodes: Sequence[NodeInfo]) -> tuple[list[NodeInfo], dict[str, Verdict]]:
        """The nodes that pass, and the refusal of each other one, which may have no reason."""
        read = partial(FilterReply.decode, by_name=self.config.node_cache_capable)
        reply = await self._call(self.config.filter_verb, self._args(pod, nodes), read)
        if reply.error:
            raise ExtenderError(reply.error)
        offered = {node.name: node for node in nodes}
        if reply.nodes is not None:
            sent_back = zip(reply.passed, reply.nodes, strict=True)
            passed = {name: _rebuilt(name, raw, offered.get(name)) for name, raw in sent_back}
        elif strangers := [name for name in reply.passed if name not in offered]:
            claim = f'extender "{self.config.url_prefix}" claims a filtered node "{strangers[0]}"'
            raise ExtenderError(f"{claim} which is not found in the input node list")
        else:
            passed = {name: offered[name] for name in reply.passed}
        refusals = dict.fromkeys(offered, Verdict(Outcome.UNRESOLVABLE))
        refusals |= {name: unfit(reason) for name, reason in reply.failed.items()}
        refusals |= {name: unresolvable(reason) for name, reason in reply.unresolvable.items()}
        return list(passed.values()), {name: verdict for name, verdict in refusals.items() if name not in passed}

    async def prioritize(self, pod: Obj, nodes: Sequence[NodeInfo]) -> dict[str, int]:
        return await self._call(self.config.prioritize_verb, self._args(pod, nodes), read_scores)

    async def preempt(
        self, pod: Obj, candidates: Sequence[Candidate], state: ClusterState, lister: Lister
    ) -> list[Candidate]:
        """The candidates that the extender accepts. It may drop nodes, and choose other victims."""
        proposed = {
            each.node: ([obj for victim in each.victims if (obj := lister.get(PODS, victim.key))], each.violations)
            for each in candidates
        }
        request = preempt_request(pod, proposed, self.config.node_cache_capable)
        accepted = []
        for node, (uids, violations) in (await self._call(self.config.preempt_verb, request, read_victims)).items():
            if node not in state.node_states:
                raise ExtenderError(f'nodeinfo not found for node name "{node}"')
            on_node = {each.uid: each for peers in state.node(node).usage.by_priority.values() for each in peers}
            if unknown := next((uid for uid in uids if uid not in on_node), None):
                claim = f"extender: {self.name} claims to preempt pod (UID: &{{{unknown}}}) on node: {node}"
                raise ExtenderError(f"{claim}, but the pod is not found on that node")
            if uids:
                accepted.append(Candidate(node, [on_node[uid] for uid in uids], violations))
            elif not self.config.ignorable:
                raise ExtenderError(f'expected at least one victim pod on node "{node}"')
        return accepted

    async def bind(self, pod: Obj, node: str) -> None:
        if error := await self._call(self.config.bind_verb, bind_request(pod, node), read_bind_error):
            raise ExtenderError(error)

    def _args(self, pod: Obj, nodes: Sequence[NodeInfo]) -> Obj:
        return offer_request(pod, [node.node for node in nodes if node.node], self.config.node_cache_capable)

    async def _call(self, verb: str, request: Obj, read: Callable[[bytes], _Reply]) -> _Reply:
        url = f"{self.config.url_prefix.rstrip('/')}/{verb}"
        seconds = parse_duration(self.config.http_timeout) or 5
        try:
            with waiting():
                async with self._session().post(
                    url,
                    data=msgspec.json.encode(request),
                    headers={"Content-Type": "application/json"},
                    timeout=aiohttp.ClientTimeout(total=seconds),
                ) as response:
                    if response.status != 200:
                        raise ExtenderError(f"failed {verb} with extender at URL {url}, code {response.status}")
                    return read(await response.read())
        except TimeoutError:
            raise ExtenderError(f'Post "{url}": context deadline exceeded') from None
        except (aiohttp.ClientError, BadMessage) as error:
            raise ExtenderError(f'Post "{url}": {error}') from None


def _rebuilt(name: str, sent_back: msgspec.Raw, offered: NodeInfo | None) -> NodeInfo:
    """kube-scheduler scores a node as the extender sent it back, as if it were empty. Raises ExtenderError."""
    try:
        node = decode(sent_back, dict, "a node")
        if not (offered and offered.node and node == embedded(offered.node)):
            node = conform(node, _NODE, [])
    except (BadMessage, Mismatch) as error:
        raise ExtenderError(f'cannot decode node "{name}": {error}') from None
    return NodeInfo(name, node, NodeUsage(), is_from_extender=True)


class Extenders:
    """The clients of a configuration. They share connections, which are opened on first use."""

    def __init__(self, configs: Iterable[ExtenderConfig]) -> None:
        self.clients = [ExtenderClient(config, self._http) for config in configs]
        self._session: aiohttp.ClientSession | None = None

    def _http(self) -> aiohttp.ClientSession:
        self._session = self._session or aiohttp.ClientSession()
        return self._session

    async def close(self) -> None:
        if self._session:
            await self._session.close()
