"""Makes the requests that follow a write, as the controllers inside a real API server would a moment later."""

import asyncio
import logging
from collections.abc import Callable, Iterable

from fakecluster.apiserver.attributes import FollowUp
from schedcore.kube.api import JSON, MERGE_PATCH, Api, ApiError

log = logging.getLogger(__name__)


class FollowUps:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._detached: set[asyncio.Task[None]] = set()

    async def run(self, plan: Callable[[], Iterable[FollowUp]]) -> None:
        """Send the requests that `plan` yields.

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
        for method, path, body in follow_ups:
            try:
                await self._api.request(method, path, body, MERGE_PATCH if method == "PATCH" else JSON)
            except ApiError as error:  # The client's own write has succeeded, and it must hear so.
                log.log(logging.DEBUG if error.is_stale else logging.WARNING, "%s %s: %s", method, path, error)
