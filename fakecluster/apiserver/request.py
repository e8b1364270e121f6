"""A request as it arrives, the same once it is routed, and its reply."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import unquote

import msgspec

from fakecluster import errors
from fakecluster.apiserver.registry.resource import ServedResource
from schedcore.kube.api import JSON, ApiError
from schedcore.model.objects import Key, Obj


class Request(NamedTuple):
    method: str
    path: str
    query: Mapping[str, str] = {}
    body: bytes = b""
    media_type: str = JSON
    accept: str = ""
    agent: str = ""
    """The User-Agent."""

    @property
    def segments(self) -> list[str]:
        segments = list(filter(None, self.path.split("/")))
        return list(map(unquote, segments)) if "%" in self.path else segments

    def flag(self, name: str) -> bool:
        return self.query.get(name, "false").lower() not in ("false", "0")

    def number(self, name: str) -> int | None:
        text = self.query.get(name)
        if not text:
            return None
        digits = text[1:] if text[0] in "+-" else text
        if not (digits.isascii() and digits.isdigit() and len(digits) < 19):
            raise errors.bad_request(f'strconv.ParseInt: parsing "{text}": invalid syntax')
        return int(text)


class Response(NamedTuple):
    code: int
    body: bytes
    warnings: Sequence[str] = ()
    media_type: str = JSON
    retry_after: int = 0

    @classmethod
    def of_error(cls, error: ApiError, warnings: Sequence[str] = ()) -> "Response":
        seconds = (error.details or {}).get("retryAfterSeconds", 0)
        return cls(error.code, msgspec.json.encode(error.to_status()), warnings, retry_after=seconds)


@dataclass(slots=True)
class RoutedRequest:
    message: Request
    verb: str
    served: ServedResource
    key: Key
    """The name is empty for a collection."""
    subresource: str
    warnings: list[str]

    @property
    def query(self) -> Mapping[str, str]:
        return self.message.query

    def reply(self, code: int, document: Obj) -> Response:
        return Response(code, msgspec.json.encode(document), self.warnings)

    def success(self, http_code: int, **fields: object) -> Response:
        return self.reply(
            http_code, {"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Success", **fields}
        )
