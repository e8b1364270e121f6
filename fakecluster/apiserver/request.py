"""A request, the same request once its resource is looked up, and a response."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec

from fakecluster import errors
from fakecluster.apiserver import request_info
from fakecluster.apiserver.auth.rbac import AccessRequest
from fakecluster.apiserver.auth.users import ANONYMOUS, UserInfo
from fakecluster.apiserver.fieldmanager.versions import OtherVersions
from fakecluster.apiserver.registry.resource import ServedResource
from schedcore.kube.api import JSON, ApiError
from schedcore.model.objects import Key, Obj

MAX_BODY_BYTES = 3 * 2**20


@dataclass(slots=True)
class Request:
    method: str
    path: str
    query: Mapping[str, str] = field(default_factory=dict)
    body: bytes = b""
    media_type: str = JSON
    accept: str = ""
    agent: str = ""
    """The User-Agent."""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    user: UserInfo = ANONYMOUS
    """The authentication filter sets it. The cluster's own components come in after the filters, with theirs set."""
    is_too_large: bool = False
    """Whether the transport gave up reading the body. The refusal is left to the server, so that a 401 comes first."""
    certificate: bytes = field(default=b"", repr=False, kw_only=True)
    """The one that the client showed, in DER."""
    needs: dict[tuple[str, AccessRequest], None] = field(default_factory=dict, repr=False, kw_only=True)
    """For `requests.rules`, each access that this has asked for, and as whom. Empty for the cluster's components."""
    denial: str = field(default="", repr=False, kw_only=True)
    """The message with which RBAC has refused it, for the report of a failed test."""
    info: request_info.RequestInfo = field(init=False)

    def __post_init__(self) -> None:
        self.info = request_info.parse(self.method, self.path, "watch" in self.query and self.flag("watch"))

    @property
    def segments(self) -> list[str]:
        return request_info.segments_of(self.path)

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
    def of_json(cls, code: int, text: bytes, warnings: Sequence[str] = (), media_type: str = JSON) -> "Response":
        """Go's encoder ends every document with a newline."""
        return cls(code, text + b"\n", warnings, media_type)

    @classmethod
    def of_error(cls, error: ApiError, warnings: Sequence[str] = ()) -> "Response":
        seconds = (error.details or {}).get("retryAfterSeconds", 0)
        return cls.of_json(error.code, msgspec.json.encode(error.to_status()), warnings)._replace(retry_after=seconds)


@dataclass(slots=True)
class RoutedRequest:
    raw: Request
    verb: str
    served: ServedResource
    key: Key
    """The name is empty for a collection."""
    subresource: str
    warnings: list[str]
    is_dry_run: bool
    other_versions: OtherVersions | None = None
    """What a conversion webhook has converted for the field manager."""

    @property
    def query(self) -> Mapping[str, str]:
        return self.raw.query

    def respond(self, code: int, document: Obj) -> Response:
        return Response.of_json(code, msgspec.json.encode(document), self.warnings)

    def success(self, http_code: int, **fields: object) -> Response:
        return self.respond(
            http_code, {"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Success", **fields}
        )
