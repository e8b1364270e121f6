"""Calls an extender over HTTP, as kube-scheduler does."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import aiohttp
import msgspec

from fakecluster.controllers.scheduler.config import ExtenderConfig
from fakecluster.kinds.pods import podspec
from schedcore.extender.caller import FilterReply, bind_request, offer_request, read_bind_error, read_scores
from schedcore.extender.messages import BadMessage
from schedcore.model.nodes import NodeState
from schedcore.model.objects import Obj
from schedcore.model.times import parse_duration
from schedcore.predicates.verdict import Verdict, unfit, unresolvable

_Reply = TypeVar("_Reply")


class ExtenderError(Exception):
    """Fails the scheduling attempt. The text becomes the pod's message."""


class ExtenderClient:
    def __init__(self, config: ExtenderConfig, session: Callable[[], aiohttp.ClientSession]) -> None:
        self.config = config
        self._session = session

    def is_interested(self, pod: Obj) -> bool:
        managed = {resource.name for resource in self.config.managed_resources}
        return not managed or any(
            managed & container["resources"].get(section, {}).keys()
            for container in podspec.containers(pod["spec"])
            for section in ("requests", "limits")
        )

    async def filter(self, pod: Obj, nodes: Sequence[NodeState]) -> tuple[list[NodeState], dict[str, Verdict]]:
        """The nodes that pass, and the refusals that the extender explains."""
        read = partial(FilterReply.decode, by_name=self.config.node_cache_capable)
        reply = await self._call(self.config.filter_verb, self._offer(pod, nodes), read)
        if reply.error:
            raise ExtenderError(reply.error)
        offered = {node.name: node for node in nodes}
        for name in reply.passed:
            if name not in offered:
                claim = f'extender "{self.config.url_prefix}" claims a filtered node "{name}"'
                raise ExtenderError(f"{claim} which is not found in the input node list")
        refusals = {name: unfit(reason) for name, reason in reply.failed.items()}
        refusals |= {name: unresolvable(reason) for name, reason in reply.unresolvable.items()}
        return [offered[name] for name in reply.passed], refusals

    async def prioritize(self, pod: Obj, nodes: Sequence[NodeState]) -> dict[str, int]:
        return await self._call(self.config.prioritize_verb, self._offer(pod, nodes), read_scores)

    async def bind(self, pod: Obj, node: str) -> None:
        if error := await self._call(self.config.bind_verb, bind_request(pod, node), read_bind_error):
            raise ExtenderError(error)

    def _offer(self, pod: Obj, nodes: Sequence[NodeState]) -> Obj:
        return offer_request(pod, [node.node for node in nodes if node.node], self.config.node_cache_capable)

    async def _call(self, verb: str, request: Obj, read: Callable[[bytes], _Reply]) -> _Reply:
        url = f"{self.config.url_prefix.rstrip('/')}/{verb}"
        seconds = parse_duration(self.config.http_timeout) or 5
        try:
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
