"""Applies each policy through its bindings. As `plugin/policy/validating/dispatcher.go`."""

from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import Any, NamedTuple

import msgspec

from fakecluster.apiserver.admission.match_conditions import inputs_of
from fakecluster.apiserver.admission.matching import Criteria
from fakecluster.apiserver.admission.plugin import Plugin, forbidden
from fakecluster.apiserver.admission.policies import parameters
from fakecluster.apiserver.admission.policies.validator import Failure, validator_of
from fakecluster.apiserver.admission.versioned import Versioned
from fakecluster.apiserver.attributes import Attributes, Operation
from fakecluster.apiserver.cel.offloading import without_stalling
from schedcore.kube.api import ApiError
from schedcore.model.objects import Key, Obj, name_of
from schedcore.model.resources import NAMESPACES, POLICIES, POLICY_BINDINGS, Resource

_CODES = {"Forbidden": 403, "Invalid": 422, "RequestEntityTooLarge": 413}
_REVIEW_GROUPS = ("authentication.k8s.io", "authorization.k8s.io")
_HIDDEN_OF_A_NAMESPACE = ("managedFields", "ownerReferences", "selfLink")


class _Policy(NamedTuple):
    name: str
    spec: Obj
    criteria: Criteria
    encoded: bytes


class _Binding(NamedTuple):
    name: str
    spec: Obj
    criteria: Criteria


class _Evaluation(NamedTuple):
    policy: _Policy
    binding: _Binding | None
    """None if the policy itself is misconfigured."""
    run: Callable[[], list[Failure]]
    """It has all that it needs of the cluster, so it can run in a thread."""


class ValidatingAdmissionPolicy(Plugin):
    name = "ValidatingAdmissionPolicy"

    def handles(self, resource: Resource, subresource: str, operation: Operation) -> bool:
        """A broken policy can always be mended, and never keeps anybody from being authenticated."""
        return resource not in (POLICIES, POLICY_BINDINGS) and resource.group not in _REVIEW_GROUPS

    async def validate(self, attributes: Attributes) -> None:
        if not (bindings := attributes.cluster.derived(POLICY_BINDINGS, _bindings_by_policy)):
            return
        evaluations = [
            each
            for policy in attributes.cluster.derived(POLICIES, _policies)
            async for each in _evaluations(policy, bindings.get(policy.name, []), attributes)
        ]
        _act(await without_stalling(lambda: [(each, each.run()) for each in evaluations]), attributes)


def _act(results: list[tuple[_Evaluation, list[Failure]]], attributes: Attributes) -> None:
    """Every warning is sent, and the first denial is raised."""
    denials = []
    for (policy, binding, _), failures in results:
        who = f"ValidatingAdmissionPolicy '{policy.name}'" + (f" with binding '{binding.name}'" if binding else "")
        for failure in failures:
            if failure.is_error and policy.spec.get("failurePolicy") == "Ignore":
                continue
            actions = binding.spec.get("validationActions", ()) if binding and not failure.always_denies else ["Deny"]
            if "Deny" in actions:
                denials.append((f"{who} denied request: {failure.message}", failure.reason))
            if "Warn" in actions:
                attributes.warnings.append(f"Validation failed for {who}: {failure.message}")
    if denials:
        message, reason = denials[0]
        error = forbidden(attributes, message)
        details = (error.details or {}) | {"causes": [{"message": message}]}
        raise ApiError(_CODES.get(reason, 422), reason, error.message, details)


def _policies(policies: list[Obj]) -> list[_Policy]:
    """Of several that deny a request, a real server names one at random, and we the first by name."""
    return [
        _Policy(
            name_of(each), each["spec"], _criteria(each["spec"], "matchConstraints"), msgspec.json.encode(each["spec"])
        )
        for each in sorted(policies, key=name_of)
    ]


def _bindings_by_policy(bindings: list[Obj]) -> dict[str, list[_Binding]]:
    by_policy = defaultdict(list)
    for each in sorted(bindings, key=name_of):
        spec = each["spec"]
        by_policy[spec.get("policyName", "")].append(_Binding(name_of(each), spec, _criteria(spec, "matchResources")))
    return by_policy


def _criteria(spec: Obj, field: str) -> Criteria:
    matching = spec.get(field, {})
    return Criteria(matching, matching.get("resourceRules") or None)


async def _evaluations(policy: _Policy, bindings: list[_Binding], attributes: Attributes) -> AsyncIterator[_Evaluation]:
    try:
        if not (bindings and (served := policy.criteria.match(attributes))):
            return
        kind = policy.spec.get("paramKind")
        source = parameters.resource_of(kind, attributes) if kind else None
    except (ApiError, parameters.Misconfigured) as error:
        yield _misconfigured(policy, None, error)
        return
    for binding in bindings:
        try:
            if not binding.criteria.match(attributes):
                continue
            found = await parameters.collect(source, binding.spec.get("paramRef"), attributes)
            versioned = await Versioned.of(attributes, served)
        except (ApiError, parameters.Misconfigured) as error:
            yield _misconfigured(policy, binding, error)
            continue
        inputs = inputs_of(attributes, versioned.request())
        yield _Evaluation(policy, binding, partial(_judge, policy, inputs, found, _namespace_object(attributes)))


def _misconfigured(policy: _Policy, binding: _Binding | None, error: Exception) -> _Evaluation:
    message = f"failed to configure {'binding' if binding else 'policy'}: {error}"
    return _Evaluation(policy, binding, lambda: [Failure(message, is_error=True, always_denies=True)])


def _judge(policy: _Policy, inputs: dict[str, Any], params: list[Obj | None], namespace: Obj | None) -> list[Failure]:
    validator = validator_of(policy.encoded)
    return [failure for each in params for failure in validator.failures(inputs | {"params": each}, namespace)]


def _namespace_object(attributes: Attributes) -> Obj | None:
    if (namespace := attributes.cluster.get(NAMESPACES, Key("", attributes.key.namespace))) is None:
        return None
    metadata = {name: value for name, value in namespace["metadata"].items() if name not in _HIDDEN_OF_A_NAMESPACE}
    return {"metadata": metadata, "spec": namespace["spec"], "status": namespace["status"]}
