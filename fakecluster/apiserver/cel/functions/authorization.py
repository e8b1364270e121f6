"""The functions of the `authorizer` variable. As `k8s.io/apiserver/pkg/cel/library/authz.go`."""

from collections.abc import Callable
from typing import Any, NamedTuple

from fakecluster.apiserver.cel.offloading import on_the_loop
from fakecluster.apiserver.cel.values import Computed, Tagged
from fakecluster.validation import names

AUTHORIZER, _PATH, _GROUP, RESOURCE_CHECK, _DECISION = (
    f"kubernetes.authorization.{name}"
    for name in ("Authorizer", "PathCheck", "GroupCheck", "ResourceCheck", "Decision")
)
CHECK_COST = 350_000
"""So that one expression can make two checks."""


class Check(NamedTuple):
    """A question for the authorizer, as an expression builds it up."""

    ask: Callable[["Check"], tuple[bool, str]]
    """Gives whether it is allowed, and the reason."""
    account: tuple[str, str] | None = None
    """The namespace and name of the service account to ask about, in the place of the request's user."""
    verb: str = ""
    path: str = ""
    group: str = ""
    resource: str = ""
    subresource: str = ""
    namespace: str = ""
    name: str = ""


def authorizer(request: Check) -> Tagged:
    """The variable, for a request to the resource that this check names."""
    return Tagged(AUTHORIZER, Computed(lambda _: Tagged(RESOURCE_CHECK, request)))


def _blank(authorizer: Computed) -> Check:
    request: Check = authorizer.field("requestResource").value
    return Check(request.ask, request.account)


def _service_account(asker: Computed, namespace: str, name: str) -> Any:
    if not names.allows(names.subdomain, name):
        raise ValueError("Invalid service account name")
    if not names.allows(names.label, namespace):
        raise ValueError("Invalid service account namespace")
    return authorizer(_blank(asker)._replace(account=(namespace, name))).value


def _filled(what: str, text: str) -> str:
    if not text.strip():
        raise ValueError(f"{what} must not be empty")
    return text


def _decide(check: Check, verb: str) -> tuple[bool, str]:
    return on_the_loop(lambda: check.ask(check._replace(verb=verb)))


TABLE: dict[str, Callable[..., Any]] = {
    f"{AUTHORIZER}:path(string) -> {_PATH}": lambda asker, path: _blank(asker)._replace(path=_filled("path", path)),
    f"{AUTHORIZER}:group(string) -> {_GROUP}": lambda asker, group: _blank(asker)._replace(group=group),
    f"{AUTHORIZER}:serviceAccount(string, string) -> {AUTHORIZER}": _service_account,
    f"{_GROUP}:resource(string) -> {RESOURCE_CHECK}": lambda check, name: check._replace(
        resource=_filled("resource", name)
    ),
    **{
        f"{RESOURCE_CHECK}:{part}(string) -> {RESOURCE_CHECK}": lambda check, text, part=part: check._replace(
            **{part: text}
        )
        for part in ("subresource", "namespace", "name")
    },
    # RBAC takes no notice of selectors, and never fails.
    f"{RESOURCE_CHECK}:fieldSelector(string) -> {RESOURCE_CHECK}": lambda check, selector: check,
    f"{RESOURCE_CHECK}:labelSelector(string) -> {RESOURCE_CHECK}": lambda check, selector: check,
    f"{_DECISION}:errored() -> bool": lambda decision: False,
    f"{_DECISION}:error() -> string": lambda decision: "",
    f"{_PATH}:check(string) -> {_DECISION}": _decide,
    f"{RESOURCE_CHECK}:check(string) -> {_DECISION}": _decide,
    f"{_DECISION}:allowed() -> bool": lambda decision: decision[0],
    f"{_DECISION}:reason() -> string": lambda decision: decision[1],
}
