"""Judges one request by the expressions of one policy. As `plugin/policy/validating/validator.go`."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from fakecluster.apiserver.admission.match_conditions import all_hold
from fakecluster.apiserver.cel.admission import Activation, Environment
from fakecluster.apiserver.cel.errors import EvalError, TooCostly
from fakecluster.apiserver.cel.program import OUT_OF_BUDGET, Budget, as_message
from fakecluster.apiserver.cel.types import DYN
from schedcore.model.objects import Obj


class Failure(NamedTuple):
    message: str
    reason: str = "Invalid"
    is_error: bool = False
    """Whether the policy could not be evaluated, so that its `failurePolicy` decides."""
    always_denies: bool = False
    """Whether it denies the request whatever the binding's actions are."""


class Validator:
    def __init__(self, spec: Obj) -> None:
        environment = Environment(params=DYN if "paramKind" in spec else None, has_variables=True)
        for variable in spec.get("variables", ()):
            environment.declare(variable["name"], variable["expression"])
        self._variables = environment.variables
        self._conditions = [environment.compile(each["expression"], "bool") for each in spec.get("matchConditions", ())]
        self._validations = spec.get("validations", ())
        self._tests = [environment.compile(each["expression"], "bool") for each in self._validations]
        self._messages = {
            index: environment.compile(each["messageExpression"], "string", has_authorizer=False)
            for index, each in enumerate(self._validations)
            if each.get("messageExpression")
        }
        self._annotations = [
            environment.compile(each["valueExpression"], "string", "null_type")
            for each in spec.get("auditAnnotations", ())
        ]

    def failures(self, inputs: dict[str, Any], namespace: Obj | None) -> list[Failure]:
        try:
            if not all_hold(self._conditions, inputs, self._variables):
                return []
            return list(self._evaluate(inputs | {"namespaceObject": namespace}))
        except EvalError as error:
            return [Failure(str(error), is_error=True)]
        except TooCostly:
            return [Failure(OUT_OF_BUDGET, is_error=True)]

    def _evaluate(self, inputs: dict[str, Any]) -> Iterator[Failure]:
        budget, unauthorized = Budget(), {name: value for name, value in inputs.items() if name != "authorizer"}
        results = list(map(Activation(inputs, budget, self._variables).evaluate, self._tests))
        try:
            activation = Activation(unauthorized, budget, self._variables)
            messages = {index: activation.evaluate(each) for index, each in self._messages.items()}
        except TooCostly:
            raise EvalError(f"failed messageExpression: {OUT_OF_BUDGET}") from None
        for index, (validation, result) in enumerate(zip(self._validations, results, strict=True)):
            if isinstance(result, EvalError):
                yield Failure(str(result), is_error=True)
            elif result is not True:
                message = as_message(messages.get(index)) or validation.get("message", "").strip()
                fallback = f"failed expression: {validation['expression'].strip()}"
                yield Failure(message or fallback, validation.get("reason", "Invalid"))
        # There is no audit log, so only an annotation that fails has an effect.
        for result in map(Activation(unauthorized, Budget(), self._variables).evaluate, self._annotations):
            if isinstance(result, EvalError):
                yield Failure(str(result), is_error=True, always_denies=True)


@lru_cache(maxsize=256)
def validator_of(spec: bytes) -> Validator:
    """From the JSON of a policy's spec. Forks, and tests that install the same policy, share the result."""
    return Validator(msgspec.json.decode(spec))
