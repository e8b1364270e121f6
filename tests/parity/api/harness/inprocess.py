"""A case's client, with the in-process transport in the place of its connections."""

import json
from urllib.parse import parse_qsl, urlsplit

import urllib3

from fakecluster.apiserver.request import Request, Response
from fakecluster.runtime import loop
from tests.parity.api.harness.recorder import Recorder


class InProcessRecorder(Recorder):
    def __init__(self, cluster):
        super().__init__(cluster.kubeconfig)
        self._pool = _Pool(cluster._instance.client)


class _Pool:
    def __init__(self, client):
        self._client = client

    def request(self, method, url, body=None, headers=None, preload_content=True):
        address, data = urlsplit(url), body.encode() if isinstance(body, str) else body or b""
        query = dict(parse_qsl(address.query, keep_blank_values=True))
        form = headers.get("Content-Type", ""), headers.get("Accept", ""), headers["User-Agent"]
        result = loop.run(self._client.exchange(Request(method, address.path, query, data, *form, headers)))
        if not isinstance(result, Response):
            return _Stream(result.chunks())
        warnings = [("Warning", f"299 - {json.dumps(text)}") for text in result.warnings]
        headers = urllib3.HTTPHeaderDict([("Content-Type", result.media_type), *warnings])
        return urllib3.HTTPResponse(result.body, headers, result.code)

    def clear(self):
        pass


class _Stream:
    status = 200

    def __init__(self, chunks):
        self._chunks = chunks
        self._first = self._next()

    def __iter__(self):
        yield from self._first.splitlines()
        for chunk in iter(self._next, None):
            yield from chunk.splitlines()

    def close(self):
        async def close():
            await self._chunks.aclose()

        loop.run(close())

    def _next(self):
        async def read():
            return await anext(self._chunks, None)

        return loop.run(read())
