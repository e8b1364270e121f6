"""The match conditions of webhooks and policies. As `k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions`."""

from collections.abc import Iterable, Mapping
from functools import lru_cache, partial
from typing import Any

from fakecluster.apiserver.attributes import Attributes
from fakecluster.apiserver.auth.rbac import AccessRequest, authorize
from fakecluster.apiserver.auth.users import AUTHENTICATED, account_user
from fakecluster.apiserver.cel.admission import Activation, Environment, Expression
from fakecluster.apiserver.cel.errors import EvalError, TooCostly
from fakecluster.apiserver.cel.functions.authorization import Check, authorizer
from fakecluster.apiserver.cel.offloading import without_stalling
from fakecluster.apiserver.cel.program import OUT_OF_BUDGET, Budget
from fakecluster.errors import aggregate
from schedcore.model.objects import Key, Obj

_LIMIT = 2_500_000
"""What the conditions of one webhook or policy may cost together."""


def inputs_of(attributes: Attributes, request: Obj) -> dict[str, Any]:
    """The values of the variables, given the AdmissionRequest."""
    check = Check(
        partial(_ask, attributes),
        group=attributes.resource.group,
        resource=attributes.resource.plural,
        subresource=attributes.subresource,
        namespace=request.get("namespace", ""),
        name=request.get("name", ""),
    )
    return {
        "object": request.get("object"),
        "oldObject": request.get("oldObject"),
        "request": request | {"uid": "", "object": None, "oldObject": None},
        "params": None,
        "namespaceObject": None,
        "authorizer": authorizer(check),
    }


async def webhook_matches(conditions: Iterable[Obj], attributes: Attributes, request: Obj) -> bool:
    """Whether a webhook's `matchConditions` hold for an AdmissionRequest. Raises EvalError."""
    sources, inputs = [condition["expression"] for condition in conditions], inputs_of(attributes, request)
    return await without_stalling(lambda: all_hold(map(_compiled, sources), inputs, {}))


def all_hold(conditions: Iterable[Expression], inputs: dict[str, Any], variables: Mapping[str, Expression]) -> bool:
    """Raises EvalError if a condition fails to evaluate and none is false."""
    try:
        results = list(map(Activation(inputs, Budget(_LIMIT), variables).evaluate, conditions))
    except TooCostly:
        raise EvalError(OUT_OF_BUDGET) from None
    if any(result is False for result in results):
        return False
    if problems := [str(result) for result in results if isinstance(result, EvalError)]:
        raise EvalError(aggregate(problems))
    return True


@lru_cache(maxsize=256)
def _compiled(source: str) -> Expression:
    return Environment().compile(source, "bool")


def _ask(attributes: Attributes, check: Check) -> tuple[bool, str]:
    user = attributes.user
    if check.account:  # As upstream, an account that is only named does not count as authenticated.
        user = account_user(Key(*check.account))
        user = user._replace(groups=tuple(group for group in user.groups if group != AUTHENTICATED))
    parts = check.group, check.resource, check.subresource, check.namespace, check.name
    return authorize(attributes.cluster, user, AccessRequest(check.verb, *parts, path=check.path))
