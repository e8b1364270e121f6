"""The requests that the server makes itself around a write, as its allocators and its own controllers would."""

import asyncio
import logging
from collections.abc import Callable, Iterable

from fakecluster.apiserver.attributes import FollowUp, Prerequisite
from schedcore.kube.api import JSON, MERGE_PATCH, Api, ApiError, path_of
from schedcore.model.objects import key_of

log = logging.getLogger(__name__)


class FollowUps:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._detached: set[asyncio.Task[None]] = set()

    async def create(self, prerequisites: Iterable[Prerequisite]) -> None:
        """Raises ApiError."""
        for resource, obj, refusal in prerequisites:
            try:
                await self._api.create(resource, obj)
            except ApiError as error:
                raise refusal(error) from None

    async def delete(self, prerequisites: Iterable[Prerequisite]) -> None:
        await self.run(
            lambda: [FollowUp("DELETE", path_of(each.resource, *key_of(each.obj))) for each in prerequisites]
        )

    async def run(self, plan: Callable[[], Iterable[FollowUp]]) -> None:
        """Send the requests that `plan` yields. What a webhook refuses is left to a controller, which tries again.

        The write is already stored, so if the client disconnects they go on in a task of their own. That task calls
        `plan` again, which yields what is still to do.
        """
        try:
            await self._send(plan())
        except asyncio.CancelledError:
            task = asyncio.create_task(self._send(plan()))
            self._detached.add(task)
            task.add_done_callback(self._detached.discard)
            raise

    async def _send(self, follow_ups: Iterable[FollowUp]) -> None:
        for follow_up in follow_ups:
            try:
                await send(self._api, follow_up)
            except ApiError as error:  # The client's own write has succeeded, and it must hear so.
                log.debug("%s %s: %s", follow_up.method, follow_up.path, error)


async def send(api: Api, follow_up: FollowUp) -> None:
    method, path, body = follow_up
    await api.request(method, path, body, MERGE_PATCH if method == "PATCH" else JSON)
