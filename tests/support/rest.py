"""A plain HTTPS client that shares no request code with the product."""

import json
import ssl
import time
from base64 import b64decode
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import urllib3

from fakecluster.real.plane import USER_AGENT
from fakecluster.schema import tables
from schedcore.files.reader import read_file

MERGE = "application/merge-patch+json"
STRATEGIC = "application/strategic-merge-patch+json"
JSON_PATCH = "application/json-patch+json"
APPLY = "application/apply-patch+yaml"
TABLE = "application/json;as=Table;v=v1;g=meta.k8s.io"
PROTOBUF = "application/vnd.kubernetes.protobuf"


class Answer(NamedTuple):
    code: int
    body: object
    warnings: list

    def refusal(self):
        return self.code, self.body.get("reason")

    def fields(self):
        return [cause["field"] for cause in self.body["details"]["causes"]]


def eventually(probe, seconds=60):
    """The first truthy result of `probe`. An assertion that fails in it is tried again too."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            result = probe()
            assert result, f"the condition never came true; its last value was {result!r}"
        except (AssertionError, KeyError):
            if time.monotonic() > deadline:
                raise
            time.sleep(0.02)
        else:
            return result


def collection(obj):
    version = obj["apiVersion"]
    listed = [entry for entry in tables.resources().get(version, ()) if entry["kind"] == obj["kind"]]
    entry = listed[0] if listed else {"name": f"{obj['kind'].lower()}s", "namespaced": "schedcore" not in version}
    scope = f"/namespaces/{obj['metadata'].get('namespace', 'default')}" if entry["namespaced"] else ""
    return f"/api{'s' if '/' in version else ''}/{version}{scope}/{entry['name']}"


def url(obj, subresource=""):
    return f"{collection(obj)}/{obj['metadata']['name']}/{subresource}".rstrip("/")


class Rest:
    def __init__(self, kubeconfig):
        self.kubeconfig = str(kubeconfig)
        config = read_file(Path(kubeconfig))[0].value
        cluster = config["clusters"][0]["cluster"]
        self.server = cluster["server"]
        tls = ssl.create_default_context(cadata=b64decode(cluster["certificate-authority-data"]).decode())
        self.authorization = f"Bearer {config['users'][0]['user']['token']}"
        self._headers = {"Authorization": self.authorization, "User-Agent": USER_AGENT}
        self._pool = urllib3.PoolManager(ssl_context=tls, retries=False, timeout=60, maxsize=16)

    def __enter__(self):
        return self

    def __exit__(self, *exc_info):
        self._pool.clear()

    def call(self, method, path, body=None, content_type="application/json", headers=None, **query):
        data = body if body is None or isinstance(body, bytes) else json.dumps(body)
        headers = self._headers | {"Content-Type": content_type} | (headers or {})
        response = self._pool.request(method, self._url(path, query), body=data, headers=headers)
        is_json = response.data and ("json" in response.headers.get("Content-Type", "") or path == "/openapi/v3")
        return Answer(
            response.status, response.json() if is_json else response.data, response.headers.getlist("Warning")
        )

    def raw(self, path):
        return self._pool.request("GET", self._url(path, {}), headers=self._headers).data

    def ok(self, *args, **kwargs):
        answer = self.call(*args, **kwargs)
        assert answer.code < 300, answer.body
        return answer.body

    def post(self, obj, **query):
        return self.call("POST", collection(obj), obj, **query)

    def create(self, *objects):
        """Returns the last one, as stored."""
        return [self.ok("POST", collection(obj), obj) for obj in objects][-1]

    def get(self, obj):
        return self.ok("GET", url(obj))

    def put(self, obj, subresource="", **query):
        return self.call("PUT", url(obj, subresource), obj, **query)

    def patch(self, obj, patch, subresource="", form=MERGE):
        return self.ok("PATCH", url(obj, subresource), patch, form)

    def delete(self, obj, **options):
        return self.ok("DELETE", url(obj), options)

    def exists(self, obj):
        return self.call("GET", url(obj)).code == 200

    def list(self, like, **query):
        """The objects of the same kind and namespace as `like`."""
        items = self.ok("GET", collection(like), **query)["items"]
        return [{"apiVersion": like["apiVersion"], "kind": like["kind"]} | item for item in items]

    def add_nodes(self, *nodes):
        self.create(*nodes)
        for node in nodes:
            eventually(lambda node=node: "not-ready" not in str(self.get(node)["spec"]))

    @contextmanager
    def watch(self, path, headers=None, **query):
        """An iterator over the events."""
        address = self._url(path, {"watch": "true", **query})
        response = self._pool.request("GET", address, headers=self._headers | (headers or {}), preload_content=False)
        try:
            assert response.status == 200
            yield map(json.loads, response)
        finally:
            response.close()

    def _url(self, path, query):
        return f"{self.server}{path}?{urlencode(query)}"
