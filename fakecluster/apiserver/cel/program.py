"""An expression over `self` and `oldSelf`, compiled for the schema that describes them."""

from typing import Any, NamedTuple

from fakecluster.apiserver.cel import cost
from fakecluster.apiserver.cel.checker import Checker
from fakecluster.apiserver.cel.errors import TooCostly
from fakecluster.apiserver.cel.evaluator import Evaluator
from fakecluster.apiserver.cel.parser import Node, parse
from fakecluster.apiserver.cel.types import Type, optional

CALL_LIMIT = 1_000_000
OBJECT_LIMIT = 10_000_000


class Budget:
    """What the rules of one object may still spend."""

    def __init__(self) -> None:
        self.left = OBJECT_LIMIT


class Program(NamedTuple):
    tree: Node
    result: str
    """The name of its type."""
    reads_old: bool
    cost: int
    """At worst, as Kubernetes estimates it."""

    def run(self, variables: dict[str, Any], budget: Budget) -> Any:
        """Raises EvalError or TooCostly."""
        evaluator = Evaluator(CALL_LIMIT)
        try:
            return evaluator.run(self.tree, variables)
        finally:
            budget.left -= CALL_LIMIT - max(evaluator.left, 0)
            if budget.left < 0:
                raise TooCostly


def compile_program(source: str, self_type: Type, old_is_optional: bool = False) -> Program:
    """Raises CompileError or Unsupported."""
    tree, checker = parse(source), Checker()
    result = checker.check(tree, {"self": self_type, "oldSelf": optional(self_type) if old_is_optional else self_type})
    checker.require_uniform_literals(tree)
    return Program(tree, result.name, "oldSelf" in checker.names, cost.estimate(tree, checker.types).cost)
