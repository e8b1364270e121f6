"""A compiled expression, and the budget that it runs within."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from fakecluster.apiserver.cel import cost, offloading
from fakecluster.apiserver.cel.checker import Checker
from fakecluster.apiserver.cel.errors import CompileErrors, TooCostly
from fakecluster.apiserver.cel.evaluator import Evaluator
from fakecluster.apiserver.cel.parser import Node, parse
from fakecluster.apiserver.cel.types import Type

CALL_LIMIT = 1_000_000
OBJECT_LIMIT = 10_000_000
_LONGEST_MESSAGE = 5 * 1024
OVER_CALL_LIMIT = "operation cancelled: actual cost limit exceeded"
OUT_OF_BUDGET = "validation failed due to running out of cost budget, no further validation rules will be run"


class Budget:
    """What the expressions for one object may still spend."""

    def __init__(self, limit: int = OBJECT_LIMIT) -> None:
        self.left = limit


class Program(NamedTuple):
    tree: Node
    result: Type
    reads: frozenset[str]
    """The names of the variables that it reads."""
    cost: int
    """At worst, as Kubernetes estimates it."""
    types: Mapping[Node, Type]

    @property
    def highest_cost(self) -> int:
        """What Kubernetes estimates if it can bound the length of no computed value that we cannot."""
        return cost.estimate(self.tree, self.types, cost.UNBOUNDED).cost

    def run(self, variables: dict[str, Any], budget: Budget) -> Any:
        """Raises EvalError or TooCostly."""
        limit = offloading.allowance(CALL_LIMIT)
        evaluator = Evaluator(CALL_LIMIT, limit)
        try:
            return evaluator.run(self.tree, variables)
        finally:
            offloading.spend(limit - evaluator.left)
            budget.left -= limit - max(evaluator.left, 0) + evaluator.surcharge
            if budget.left < 0:
                raise TooCostly


def as_message(value: Any) -> str:
    """The result of a `messageExpression`, or nothing if it is unfit to be shown."""
    text = value.strip() if isinstance(value, str) else ""
    return text if "\n" not in text and len(text.encode()) <= _LONGEST_MESSAGE else ""


def compile_program(source: str, variables: Mapping[str, Type]) -> Program:
    """Raises CompileError or Unsupported."""
    offloading.spend(len(source) // 2)
    tree, checker = parse(source), Checker()
    result = checker.check(tree, variables)
    if checker.errors:
        raise CompileErrors(checker.errors)
    checker.require_uniform_literals(tree)
    return Program(tree, result, frozenset(checker.names), cost.estimate(tree, checker.types).cost, checker.types)
