"""The variables that the expressions of admission policies and webhooks see.

As `k8s.io/apiserver/pkg/admission/plugin/cel`.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

from fakecluster.apiserver.cel.errors import CompileError, EvalError, TooCostly, Unsupported
from fakecluster.apiserver.cel.functions import authorization
from fakecluster.apiserver.cel.program import OVER_CALL_LIMIT, Budget, Program, compile_program
from fakecluster.apiserver.cel.types import BOOL, DYN, INT, STRING, Type, list_of, map_of, object_of
from fakecluster.apiserver.cel.values import DURATION, TIMESTAMP, Computed, Tagged

_VARIABLES = "kubernetes.variables"
_TEXTS, _TIME = list_of(STRING), Type(TIMESTAMP)
_KIND = object_of("kubernetes.GroupVersionKind", group=STRING, version=STRING, kind=STRING)
_RESOURCE = object_of("kubernetes.GroupVersionResource", group=STRING, version=STRING, resource=STRING)
_REQUEST = object_of(
    "kubernetes.AdmissionRequest",
    **dict.fromkeys(("kind", "requestKind"), _KIND),
    **dict.fromkeys(("resource", "requestResource"), _RESOURCE),
    **dict.fromkeys(("subResource", "requestSubResource", "name", "namespace", "operation"), STRING),
    userInfo=object_of("kubernetes.UserInfo", username=STRING, uid=STRING, groups=_TEXTS, extra=map_of(_TEXTS)),
    dryRun=BOOL,
    options=DYN,
)
_NAMESPACE_CONDITION = object_of(
    "kubernetes.NamespaceCondition",
    **dict.fromkeys(("status", "type", "message", "reason"), STRING),
    lastTransitionTime=_TIME,
)
_NAMESPACE = object_of(
    "kubernetes.Namespace",
    metadata=object_of(
        "kubernetes.NamespaceMetadata",
        **dict.fromkeys(("name", "generateName", "namespace", "UID", "resourceVersion"), STRING),
        **dict.fromkeys(("labels", "annotations"), map_of(STRING)),
        **dict.fromkeys(("creationTimestamp", "deletionTimestamp"), _TIME),
        **dict.fromkeys(("deletionGracePeriodSeconds", "generation"), INT),
        finalizers=_TEXTS,
    ),
    spec=object_of("kubernetes.NamespaceSpec", finalizers=_TEXTS),
    status=object_of("kubernetes.NamespaceStatus", conditions=list_of(_NAMESPACE_CONDITION), phase=STRING),
)
_AUTHORIZER = object_of(authorization.AUTHORIZER, requestResource=Type(authorization.RESOURCE_CHECK))
_KEPT_BY_A_VARIABLE = ("bool", "bytes", "double", "int", "null_type", "string", "uint", DURATION, TIMESTAMP)


class Expression(NamedTuple):
    source: str
    program: Program | None
    problem: str = ""
    """Why there is no program."""

    def run(self, variables: dict[str, Any], budget: Budget) -> Any:
        """Raises EvalError, or TooCostly once the budget is used up."""
        assert self.program
        try:
            return self.program.run(variables, budget)
        except TooCostly:
            if budget.left < 0:
                raise
            raise EvalError(OVER_CALL_LIMIT) from None


class Environment:
    """Compiles the expressions of one webhook, or of one policy. Only a policy has `variables`."""

    def __init__(self, *, params: Type | None = None, objects: Type = DYN, has_variables: bool = False) -> None:
        self.variables: dict[str, Expression] = {}
        self._variable_types: dict[str, Type] = {}
        self._scope = {"object": objects, "oldObject": objects, "request": _REQUEST, "namespaceObject": _NAMESPACE}
        if params:
            self._scope["params"] = params
        if has_variables:
            self._scope["variables"] = Type(_VARIABLES, field=self._variable_types.get)

    def compile(self, source: str, *results: str, has_authorizer: bool = True) -> Expression:
        """`results` names the types that it may have. With none, it may have any."""
        try:
            program = compile_program(source, self._scope | ({"authorizer": _AUTHORIZER} if has_authorizer else {}))
        except CompileError as error:
            return Expression(source, None, f"compilation failed: {error.within(source)}")
        except Unsupported as error:
            return Expression(source, None, f"fakecluster does not model {error}")
        if results and program.result.name not in results:
            wanted = results[0] if len(results) == 1 else f"one of [{' '.join(results)}]"
            return Expression(source, None, f"must evaluate to {wanted} but got {_spelled(program.result)}")
        return Expression(source, program)

    def declare(self, name: str, source: str) -> Expression:
        """Add a variable, which later expressions can read."""
        expression = self.variables[name] = self.compile(source)
        self._variable_types[name] = _declared(expression.program.result) if expression.program else DYN
        return expression


class Activation:
    """Evaluates expressions for one request. Each of a policy's variables is computed at most once, when it is read."""

    def __init__(self, inputs: dict[str, Any], budget: Budget, variables: Mapping[str, Expression]) -> None:
        self._budget = budget
        self._computed: dict[str, Any] = {}
        self._scope = inputs | {"variables": Tagged(_VARIABLES, Computed(partial(self._variable, variables)))}

    def evaluate(self, expression: Expression) -> Any:
        """The value, or an EvalError. Raises TooCostly."""
        if expression.program is None:
            return EvalError(f"compilation error: {expression.problem}")
        try:
            return expression.run(self._scope, self._budget)
        except EvalError as error:
            return EvalError(f"expression '{expression.source}' resulted in error: {error}")
        except RecursionError:
            return EvalError("fakecluster does not model CEL variables that are nested this deep")

    def _variable(self, variables: Mapping[str, Expression], name: str) -> Any:
        if name not in variables:
            raise EvalError(f"no such key: {name}")
        if variables[name].program is None:
            raise EvalError(f'composited variable "{name}" fails to compile: {variables[name].problem}')
        if name not in self._computed:
            try:
                self._computed[name] = variables[name].run(self._scope, self._budget)
            except EvalError as error:
                self._computed[name] = EvalError(f'composited variable "{name}" fails to evaluate: {error}')
        if isinstance(value := self._computed[name], EvalError):
            raise value
        return value


def _declared(found: Type) -> Type:
    """A variable forgets the types of objects, optionals and library values."""
    if found.name in ("list", "map"):
        return Type(found.name, tuple(map(_declared, found.params)))
    return Type(found.name) if found.name in _KEPT_BY_A_VARIABLE else DYN


def _spelled(found: Type) -> str:
    names = {DURATION: "google.protobuf.Duration", TIMESTAMP: "google.protobuf.Timestamp", "?": "dyn"}
    name = names.get(found.name, found.name)
    return f"{name}({', '.join(map(_spelled, found.params))})" if found.params else name
