"""A webhook server on loopback that notes what it is sent, and builders of the objects that point to it."""

import asyncio
import json
import ssl
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack
from functools import cache
from typing import NamedTuple

import trustme
from aiohttp import web

from fakecluster.runtime import loop
from schedcore.process.serving import serve
from tests.support.objects import manifest

SERVICE = {"namespace": "default", "name": "hooks"}


class Call(NamedTuple):
    path: str
    """With its query."""
    headers: dict
    review: dict


@cache
def authority():
    return trustme.CA()


def bundle(of=None):
    return b64encode((of or authority()).cert_pem.bytes()).decode()


class WebhookServer:
    """A handler takes the review's request and runs in a thread, so it may call back into the API.

    It returns the review's response, which is given the right UID, a `web.Response`, or a coroutine function that
    takes the HTTP request. Without a handler, a path allows everything.
    """

    def __init__(self, names=("127.0.0.1", "hooks.default.svc"), uses_tls=True):
        self.handlers = {}
        self.calls = []
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER) if uses_tls else None
        if self._tls:
            authority().issue_cert(*names).configure_cert(self._tls)
        self._stack, self._threads = AsyncExitStack(), ThreadPoolExecutor(64)

    def __enter__(self):
        self.port = loop.run(self._stack.enter_async_context(serve(self._handle, tls=self._tls)))
        self.url = f"https://127.0.0.1:{self.port}"
        return self

    def __exit__(self, *exc_info):
        loop.run(self._stack.aclose())
        self._threads.shutdown(wait=False)

    def client_config(self, name, handler=None):
        if handler:
            self.handlers[f"/{name}"] = handler
        return {"url": f"{self.url}/{name}", "caBundle": bundle()}

    def hook(self, name="a", handler=None, rules=None, **fields):
        return {
            "name": f"{name}.example.com",
            "clientConfig": self.client_config(name, handler),
            "rules": [rule()] if rules is None else rules,
            "sideEffects": "None",
            "admissionReviewVersions": ["v1"],
            **fields,
        }

    def hook_behind_service(self, name="a", handler=None, **fields):
        config = {"service": SERVICE | {"path": f"/{name}"}, "caBundle": bundle()}
        return self.hook(name, handler, clientConfig=config, **fields)

    def requests(self):
        return [call.review["request"] for call in self.calls]

    async def _handle(self, http):
        review = json.loads(await http.content.read())
        self.calls.append(Call(http.path_qs, dict(http.headers), review))
        handler = self.handlers.get(http.path, allow)
        response = await asyncio.get_running_loop().run_in_executor(self._threads, handler, review["request"])
        if not isinstance(response, dict):
            return await response(http) if callable(response) else response
        head = {"apiVersion": review["apiVersion"], "kind": review["kind"]}
        return web.json_response(head | {"response": {"uid": review["request"]["uid"]} | response})


def rule(resources="configmaps", operations="CREATE", group="", version="*", **fields):
    lists = {"resources": resources, "operations": operations, "apiGroups": group, "apiVersions": version}
    return {name: text.split(",") for name, text in lists.items()} | fields


def configuration(phase, *hooks, name="hooks"):
    return manifest("admissionregistration.k8s.io/v1", f"{phase}WebhookConfiguration", name, webhooks=list(hooks))


def allow(request):
    return {"allowed": True}


def deny(request):
    return {"allowed": False, "status": {"code": 403, "message": "not today"}}


def hang(request):
    return lambda http: asyncio.Event().wait()


def patching(*operations):
    patch = b64encode(json.dumps(operations).encode()).decode()
    return lambda request: {"allowed": True, "patchType": "JSONPatch", "patch": patch}


def add(path, value):
    return {"op": "add", "path": path, "value": value}


def renaming(request):
    """A conversion webhook for widgets. Their `size` is `count` in v2, which alone has a `colour`."""
    desired = request["desiredAPIVersion"]
    names = {"size": "count", "shape": "shape"} if desired.endswith("v2") else {"count": "size", "shape": "shape"}

    def converted(obj):
        spec = {names[name]: value for name, value in obj.get("spec", {}).items() if name in names}
        return obj | {"apiVersion": desired} | ({"spec": spec} if "spec" in obj else {})

    return {"result": {"status": "Success"}, "convertedObjects": list(map(converted, request["objects"]))}
