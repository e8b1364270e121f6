"""The log of clients' requests, which tests read as `cluster.requests`."""

import time
from collections import Counter, deque
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, overload

from fakecluster.apiserver.auth.least_rules import least_rules
from fakecluster.apiserver.auth.rbac import AccessRequest
from fakecluster.apiserver.codec import decoding
from fakecluster.apiserver.handler import Handler, Result, code_of
from fakecluster.apiserver.registry.catalog import Catalog
from fakecluster.apiserver.request import Request
from fakecluster.runtime.owner import Owner
from schedcore.kube.api import ApiError
from schedcore.model.objects import Obj, name_of

VERBS = ("get", "list", "watch", "create", "update", "patch", "delete", "deletecollection")
MAX_ENTRIES = 10_000
_LARGEST_KEPT_BODY = 2**16


@dataclass(repr=False)
class LoggedRequest:
    """For a path that names no resource, such as `/version`, `verb` and `resource` are empty."""

    _request: Request
    code: int | None = None
    """The status that the client was sent. None if it got none, or has none yet."""
    _at: float = field(default_factory=time.monotonic)

    @property
    def verb(self) -> str:
        return self._request.info.verb

    @property
    def resource(self) -> str:
        """Such as `pods`, `deployments.apps` or `pods/status`."""
        return self._request.info.resource

    @property
    def namespace(self) -> str:
        return self._request.info.namespace

    @property
    def method(self) -> str:
        return self._request.method

    @property
    def path(self) -> str:
        return self._request.path

    @property
    def query(self) -> dict[str, str]:
        return dict(self._request.query)

    @property
    def user(self) -> str:
        """Such as `admin` or `system:serviceaccount:tools:operator`."""
        return self._request.user.username

    @property
    def user_agent(self) -> str:
        return self._request.agent

    @cached_property
    def name(self) -> str:
        """From the path, or for a create from the body."""
        return self._request.info.name or (str(name_of(self.body)) if self.verb == "create" else "")

    @property
    def body(self) -> Any:
        """Decoded from JSON, YAML or protobuf. None if it is absent, unreadable or over 64 KiB."""
        with suppress(ApiError):
            if self._request.media_type == decoding.PROTOBUF:
                return decoding.document(self._request)
            return (
                decoding.parse_yaml(self._request.body)
                if "yaml" in self._request.media_type
                else decoding.parse_json(self._request.body)
            )
        return None

    def _trim(self) -> None:
        """Let go of the credentials, and of a large body, once the request is answered."""
        self._request.headers = {}
        if len(self._request.body) > _LARGEST_KEPT_BODY:
            self.name, self._request = self.name, replace(self._request, body=b"")

    def __repr__(self) -> str:
        return f"<{self.method} {self.path}: {self.code or 'no answer'}>"


@dataclass(frozen=True)
class RequestMatcher:
    """Selects requests. A field that is None matches every request."""

    verbs: Collection[str] | None
    resource: str | None
    name: str | None
    namespace: str | None

    @classmethod
    def of(
        cls,
        catalog: Catalog,
        verb: str | Collection[str] | None,
        resource: str | None,
        name: str | None,
        namespace: str | None,
    ) -> "RequestMatcher":
        """A misspelt verb or resource would match nothing, unnoticed, so it raises ValueError or LookupError."""
        verbs = [verb] if isinstance(verb, str) else verb
        if unknown := set(verbs or ()) - set(VERBS):
            raise ValueError(f"unknown verb {min(unknown)!r}; choose from {', '.join(VERBS)}")
        if resource is not None:
            kind, slash, subresource = resource.partition("/")
            served = catalog.find(kind)
            if served is None or subresource not in served.entries:
                raise LookupError(f'the cluster has no resource "{resource}"')
            resource = f"{served.resource.name}{slash}{subresource}"
        return cls(verbs, resource, name, namespace)

    def matches(self, request: LoggedRequest) -> bool:
        return (
            (self.verbs is None or request.verb in self.verbs)
            and self.resource in (None, request.resource)
            and self.namespace in (None, request.namespace)
            and (self.name is None or self.name == request.name)
        )


class RequestLog(Sequence[LoggedRequest]):
    """The last 10,000 requests, oldest first. Those of the cluster's controllers and Python methods are not in it."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._entries: deque[LoggedRequest] = deque(maxlen=MAX_ENTRIES)
        self._needs: dict[tuple[str, AccessRequest], None] = {}
        self._denials: Counter[str] = Counter()
        """The message of each request that RBAC has refused, for the report of a failed test."""
        self._owner = Owner()

    def matching(
        self,
        verb: str | Collection[str] | None = None,
        resource: str | None = None,
        name: str | None = None,
        namespace: str | None = None,
    ) -> list[LoggedRequest]:
        """`resource` is spelt as for kubectl, and names its subresource if it means one: `po`, `pods/status`."""
        return list(filter(RequestMatcher.of(self._catalog, verb, resource, name, namespace).matches, self))

    def rules(self, *, user: str | None = None, namespace: str | None = None) -> list[Obj]:
        """The least RBAC rules that allow all requests since `clear`, even those denied or no longer in the log.

        The arguments select among them, and an empty `namespace` means those that need a ClusterRole.
        """
        self._owner.check()
        needs = (access for username, access in self._needs.copy() if user in (None, username))
        return least_rules(access for access in needs if namespace in (None, access.namespace))

    def clear(self) -> None:
        self._owner.check()
        self._entries.clear()
        self._needs.clear()
        self._denials.clear()

    def _note_denial(self, message: str) -> None:
        if message in self._denials or len(self._denials) < MAX_ENTRIES:
            self._denials[message] += 1

    @overload
    def __getitem__(self, index: int) -> LoggedRequest: ...
    @overload
    def __getitem__(self, index: slice) -> list[LoggedRequest]: ...
    def __getitem__(self, index: int | slice) -> LoggedRequest | list[LoggedRequest]:
        return list(self)[index]

    def __iter__(self) -> Iterator[LoggedRequest]:
        self._owner.check()
        return iter(self._entries.copy())  # The server's thread may be appending.

    def __len__(self) -> int:
        self._owner.check()
        return len(self._entries)

    def __repr__(self) -> str:
        return repr(list(self._entries.copy()))


def with_request_log(handler: Handler, requests: RequestLog) -> Handler:
    async def log(request: Request) -> Result:
        logged = LoggedRequest(request)
        requests._entries.append(logged)
        try:
            result = await handler(request)
        finally:
            requests._needs |= request.needs
            logged._trim()
        logged.code = code_of(result)
        if request.denial:
            requests._note_denial(request.denial)
        return result

    return log
