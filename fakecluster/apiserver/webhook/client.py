"""Finds the server of a webhook, and posts a review to it."""

import asyncio
import math
from typing import NamedTuple

import aiohttp
import msgspec
from yarl import URL

from fakecluster.apiserver.webhook.connections import as_go_says, tls_context
from fakecluster.apiserver.webhook.replies import WebhookError, check_status
from fakecluster.runtime.outbound import Outbound, waiting
from fakecluster.runtime.routes import OFF, Target, service_problem, source_of
from schedcore.kube.api import JSON
from schedcore.kube.lister import Lister
from schedcore.model.objects import Key, Obj
from schedcore.model.resources import SERVICES

MAX_REPLY_BYTES = 16 * 2**20
"""What a reply may hold beyond twice the review. A real server reads on until the time-out, however much comes."""
_HEADERS = {"Content-Type": JSON, "Accept": f"{JSON}, */*", "User-Agent": "kube-apiserver-admission"}
_UNREADABLE = "unexpected error when reading response body. Please retry. Original error"
_LATE = "context deadline exceeded"


class _Destination(NamedTuple):
    url: URL
    """As the configuration names it. The certificate must be for its host, wherever the route leads."""
    source: str
    """What a route for it is called."""
    target: Target | None


class WebhookClient:
    """Its methods take the `clientConfig` of a webhook."""

    def __init__(self, outbound: Outbound, cluster: Lister) -> None:
        self._outbound = outbound
        self._cluster = cluster

    def skips(self, config: Obj) -> bool:
        """Whether the request is to go on without this webhook. A trial notes that it would have called."""
        if self.is_off(config):
            return True
        if self._outbound.is_trial:
            self._outbound.calls += 1
        return self._outbound.is_trial

    def is_off(self, config: Obj) -> bool:
        try:
            return self._destination(config).target == OFF
        except WebhookError:  # The call will say so.
            return False

    async def call(self, config: Obj, review: Obj, seconds: float) -> bytes:
        """The body of a successful reply. Raises WebhookError."""
        url, source, target = self._destination(config)
        timeout = f"{math.ceil(seconds)}s"
        origin = f"https://{url.host}:{url.port}" if "service" in config else str(url.origin())
        post = f'Post "{origin}{url.raw_path}?timeout={timeout}"'
        if not isinstance(target, URL):
            raise WebhookError(f"{post}: {_advice(source, 'service' in config)}")
        service = self._cluster.get(SERVICES, Key(*source.split("/", 1))) if "service" in config else None
        if problem := service_problem(service, url.port or 443):
            raise WebhookError(f"{post}: {problem}")
        body, name, bundle = msgspec.json.encode(review), url.raw_host or "", config.get("caBundle", "")
        tls, failure = tls_context(bundle, name), post
        address = target.with_path(url.raw_path, encoded=True).with_query(timeout=timeout)
        headers = _HEADERS | {"Host": origin.removeprefix("https://")}
        try:
            with waiting():
                async with asyncio.timeout(seconds), self._outbound.post(address, body, headers, tls, name) as response:
                    failure = _UNREADABLE
                    reply = await _read(response, MAX_REPLY_BYTES + 2 * len(body))
        except TimeoutError:
            raise WebhookError(f"{failure}: {_LATE}") from None
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise WebhookError(f"{failure}: {await as_go_says(error, target, bundle, name)}") from None
        check_status(response.status, response.headers.get("Content-Type", ""), reply)
        return reply

    def _destination(self, config: Obj) -> _Destination:
        routes = self._outbound.routes
        try:
            if service := config.get("service"):
                namespace, name = service["namespace"], service["name"]
                host, path = f"{name}.{namespace}.svc", service.get("path", "")
                url = URL.build(scheme="https", host=host, port=service.get("port", 443), path=path)
                return _Destination(url, f"{namespace}/{name}", routes.of_service(namespace, name))
            url = URL(config.get("url", ""))
            return _Destination(url, source_of(url), routes.of_url(url))
        except ValueError as error:
            raise WebhookError(f"Unparsable URL: {error}", "could not get REST client") from None


def _advice(source: str, is_service: bool) -> str:
    why = "no container runs behind a Service" if is_service else "it calls beyond loopback only by a route"
    return (
        f'fakecluster has no route for {source}, and {why}. Lead it to your server with cluster.route("{source}", '
        f'"https://127.0.0.1:9443") or --route {source}=URL, or skip its webhooks by giving "{OFF}" for the URL'
    )


async def _read(response: aiohttp.ClientResponse, limit: int) -> bytes:
    body = bytearray()
    async for chunk in response.content.iter_any():
        body += chunk
        if len(body) > limit:
            raise WebhookError(f"{_UNREADABLE}: fakecluster reads at most {limit >> 20} MiB of this reply")
    return bytes(body)
