"""Runs a checked expression, within a budget. As `github.com/google/cel-go/interpreter`."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, TypeAlias

from fakecluster.apiserver.cel import data, functions
from fakecluster.apiserver.cel.errors import EvalError, TooCostly
from fakecluster.apiserver.cel.functions.authorization import CHECK_COST
from fakecluster.apiserver.cel.functions.text import spell
from fakecluster.apiserver.cel.parser import Node
from fakecluster.apiserver.cel.values import (
    NONE,
    OPTIONAL,
    TYPE,
    UINT,
    Computed,
    Struct,
    Tagged,
    some,
    type_name,
    weight,
)

Scope: TypeAlias = dict[str, Any]

_KEY_TYPES = ("string", "int", UINT, "bool", "double")


class _Absent(EvalError):
    """A key or an index that is not there."""


class Evaluator:
    """Each step is paid for before it is taken, and each new value by its whole size, which bounds memory too."""

    def __init__(self, budget: int, most_work: int) -> None:
        self.left = min(budget, most_work)
        self.surcharge = 0
        """What was paid for no work of ours: the fixed price of authorization checks."""
        self._spare = budget - self.left

    def run(self, node: Node, scope: Scope) -> Any:
        """Raises EvalError or TooCostly."""
        return _RUNNERS[node.kind](self, node, scope)

    def _pay(self, cost: int) -> None:
        self.left -= cost
        if self.left < 0:
            raise TooCostly

    def _kept(self, value: Any) -> Any:
        self._pay(1 + weight(value))
        return value

    def _name(self, node: Node, scope: Scope) -> Any:
        self._pay(1)
        if node.name in scope:
            return scope[node.name]
        if node.name not in functions.TYPE_NAMES:
            raise EvalError(f"no such attribute(s): {node.name}")
        return Tagged(TYPE, node.name)

    def _list(self, node: Node, scope: Scope) -> list[Any]:
        return [item for operand in node.operands for item in self._present(operand, scope)]

    def _map(self, node: Node, scope: Scope) -> dict[Any, Any]:
        pairs = zip(node.operands[::2], node.operands[1::2], strict=True)
        return {_key(self.run(key, scope)): item for key, value in pairs for item in self._present(value, scope)}

    def _present(self, node: Node, scope: Scope) -> list[Any]:
        if node.kind == "maybe":
            return list(_of_type(self._kept(self.run(node.operands[0], scope)), OPTIONAL).value)
        return [self._kept(self.run(node, scope))]

    def _select(self, node: Node, scope: Scope) -> Any:
        self._pay(1)
        target = self.run(node.operands[0], scope)
        key = self.run(node.operands[1], scope) if node.kind.endswith("index") else node.name
        is_optional = type_name(target) == OPTIONAL
        if not is_optional and node.kind in ("select", "index"):
            return _member(target, key)
        try:
            found = (
                NONE
                if is_optional and not target.value
                else some(_member(target.value[0] if is_optional else target, key))
            )
        except _Absent:
            found = NONE
        return bool(found.value) if node.kind == "has" else found

    def _logic(self, node: Node, scope: Scope) -> bool:
        return self._short_circuit(node.name == "_||_", ((operand, scope) for operand in node.operands))

    def _short_circuit(self, decisive: bool, questions: Iterable[tuple[Node, Scope]]) -> bool:
        """Evaluate `||`, `&&`, `all` or `exists`. An error counts only if no operand gives the decisive value."""
        failure = None
        for node, scope in questions:
            try:
                if self._truth(node, scope) is decisive:
                    return decisive
            except EvalError as error:
                failure = failure or error
        if failure:
            raise failure
        return not decisive

    def _truth(self, node: Node, scope: Scope) -> bool:
        self._pay(node.kind == "literal")
        return bool(_of_type(self.run(node, scope), "bool"))

    def _choice(self, node: Node, scope: Scope) -> Any:
        return self.run(node.operands[1 if self._truth(node.operands[0], scope) else 2], scope)

    def _call(self, node: Node, scope: Scope) -> Any:
        first = [self.run(operand, scope) for operand in node.operands[:1]]
        if node.name in ("or", "orValue") and _of_type(first[0], OPTIONAL).value:
            return first[0] if node.name == "or" else first[0].value[0]
        arguments = first + [self.run(operand, scope) for operand in node.operands[1:]]
        self._pay(1 + functions.call_cost(node.name, arguments))
        if node.name == "check":
            covered = min(self._spare, CHECK_COST)
            self._spare, self.surcharge = self._spare - covered, self.surcharge + covered
            self._pay(CHECK_COST - covered)
        return functions.invoke(node.name, node.kind == "method", arguments)

    def _loop(self, node: Node, scope: Scope) -> Any:
        target, *conditions, body = node.operands
        over = self.run(target, scope)
        rounds = self._iterations(node, over, scope)
        if node.name in ("all", "exists"):
            return self._short_circuit(node.name == "exists", ((body, inner) for inner in rounds))
        first = node.value[0]
        if node.name in ("filter", "exists_one"):
            kept = [inner[first] for inner in rounds if self._truth(body, inner)]
            return kept if node.name == "filter" else len(kept) == 1
        chosen = (inner for inner in rounds if all(map(partial(self._truth, scope=inner), conditions)))
        return _macro_result(node.name, [(inner[first], self._kept(self.run(body, inner))) for inner in chosen])

    def _iterations(self, node: Node, over: Any, scope: Scope) -> Iterator[Scope]:
        has_two = len(node.value) == 2
        bindings: Iterable[tuple[Any, ...]]
        if node.name.startswith("opt"):
            bindings = zip(_of_type(over, OPTIONAL).value)
        elif isinstance(over, dict):
            bindings = over.items() if has_two else zip(over)
        elif isinstance(over, list):
            bindings = enumerate(over) if has_two else zip(over)
        else:
            raise EvalError(f"got 'types.{type_name(over).removesuffix('_type').title()}', expected iterable type")
        for binding in bindings:
            self._pay(2)
            yield scope | dict(zip(node.value, binding, strict=True))


_RUNNERS: dict[str, Callable[[Evaluator, Node, Scope], Any]] = {
    "literal": lambda evaluator, node, scope: node.value,
    "name": Evaluator._name,
    "list": Evaluator._list,
    "map": Evaluator._map,
    "logic": Evaluator._logic,
    "choice": Evaluator._choice,
    "loop": Evaluator._loop,
    **dict.fromkeys(("call", "method"), Evaluator._call),
    **dict.fromkeys(("select", "try_select", "has", "index", "try_index"), Evaluator._select),
}


def _macro_result(macro: str, results: list[tuple[Any, Any]]) -> Any:
    """The result of a macro, from the first variable and the result of each iteration."""
    values = [value for _, value in results]
    if macro == "optMap":
        return Tagged(OPTIONAL, tuple(values))
    if macro == "optFlatMap":
        return values[0] if values else NONE
    if macro == "transformMap":
        return dict(results)
    if macro != "transformMapEntry":
        return values
    merged = {}
    for key, item in (entry for value in values for entry in _of_type(value, "map").items()):
        if key in merged:
            raise EvalError(f"insert failed: key {spell(key)} already exists")
        merged[key] = item
    return merged


def _of_type(value: Any, name: str) -> Any:
    if type_name(value) != name:
        raise EvalError("no such overload")
    return value


def _key(value: Any) -> Any:
    if type_name(value) not in _KEY_TYPES:
        raise EvalError(f"unsupported key type: {type_name(value)}")
    return value


def _member(target: Any, key: Any) -> Any:
    if isinstance(target, dict):
        name = data.unescape(key) if type(target) is Struct and type(key) is str else _key(key)
        if name not in target:
            raise _Absent(f"no such key: {spell(key)}")
        return target[name]
    if type(key) is str:
        if type(target) is Tagged and type(target.value) is Computed:
            return target.value.field(key)
        if isinstance(target, list):
            raise EvalError("unsupported index type 'string' in list")
        raise _Absent(f"no such key: {key}")
    index = key.value if type_name(key) == UINT else _of_type(key, "int")
    if not 0 <= index < len(_of_type(target, "list")):
        raise _Absent(f"index out of bounds: {index}")
    return target[index]
