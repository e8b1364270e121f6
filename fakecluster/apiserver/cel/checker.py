"""Finds the type of each part of an expression, and refuses one whose types do not fit.

As `github.com/google/cel-go/checker`.
"""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from fakecluster.apiserver.cel.errors import CompileError, Unsupported
from fakecluster.apiserver.cel.functions import FUNCTIONS, LITERAL_CHECKS, TYPE_NAMES
from fakecluster.apiserver.cel.parser import MAX_DEPTH, Node
from fakecluster.apiserver.cel.types import (
    BOOL,
    DYN,
    INT,
    OPEN,
    Type,
    bind,
    common,
    is_equivalent,
    optional,
    substitute,
)
from fakecluster.apiserver.cel.values import OPTIONAL, TYPE, type_name

Scope: TypeAlias = Mapping[str, Type]

_LARGEST_TYPE = 4 * MAX_DEPTH


class Checker:
    """Goes on after an error, with the type dyn. Raises Unsupported."""

    def __init__(self) -> None:
        self.types: dict[Node, Type] = {}
        self.names: set[str] = set()
        """The variables that the expression reads."""
        self.errors: list[CompileError] = []

    def check(self, node: Node, scope: Scope) -> Type:
        try:
            found = self._type_of(node, scope)
        except CompileError as error:
            self.errors.append(error)
            found = DYN
        if found.params and _parts_in(found) > _LARGEST_TYPE:  # Each nested macro could double it.
            raise Unsupported(f"CEL types of more than {_LARGEST_TYPE} parts")
        self.types[node] = found
        return found

    def _type_of(self, node: Node, scope: Scope) -> Type:
        if node.kind == "loop":
            return self._loop(node, scope)
        if node.kind == "name":
            self.names.add(node.name)
            return scope.get(node.name) or _type_constant(node)
        return self._combine(node, [self.check(operand, scope) for operand in node.operands])

    def _combine(self, node: Node, given: list[Type]) -> Type:
        match node.kind:
            case "literal":
                return Type(type_name(node.value), size=len(node.value) if type(node.value) in (str, bytes) else 1)
            case "list":
                return Type("list", (self._shared(node.operands),), len(given))
            case "map":
                keys, values = self._shared(node.operands[::2]), self._shared(node.operands[1::2])
                return Type("map", (keys, values), len(given) // 2)
            case "maybe":
                return _content(node, given[0])
            case "select" | "try_select" | "has":
                return _selected(node, given[0])
            case "logic":
                for operand, found in zip(node.operands, given, strict=True):
                    _require(operand, found, BOOL)
                return BOOL
        return _called(node, given)

    def _shared(self, members: Sequence[Node]) -> Type:
        """Kubernetes wants all the members of a literal to be of one type. Only the arguments of `format` may mix."""
        shared = OPEN
        for member in members:
            shared = common(shared, self.types[member]) or DYN
        return shared

    def require_uniform_literals(self, node: Node) -> None:
        """Raises CompileError."""
        if node.kind == "method" and node.name == "format":
            return
        for operand in node.operands:
            self.require_uniform_literals(operand)
        groups = {"list": [node.operands], "map": [node.operands[::2], node.operands[1::2]]}.get(node.kind, [])
        for first, *others in filter(None, groups):
            for member in others:
                if not is_equivalent(self.types[member], self.types[first]):
                    raise _mismatch(member, self.types[member], self.types[first])

    def _loop(self, node: Node, scope: Scope) -> Type:
        target, *bodies = node.operands
        over = self.check(target, scope)
        variables = _variables(node, over)
        inner = {**scope, **dict(zip(node.value, variables, strict=True))}
        *conditions, last = (self.check(body, inner) for body in bodies)
        is_test = node.name in ("all", "exists", "exists_one", "filter")
        for body, found in zip(bodies, [last] if is_test else conditions, strict=False):
            if node.name in ("all", "exists"):
                _require(body, found, BOOL)
            elif not common(found, BOOL):
                kept = INT if node.name == "exists_one" else Type("list", (variables[0] if is_test else last,))
                raise _no_overload(node.offset, "_?_:_", f"({found}, {kept}, {kept})")
        results = {
            "filter": Type("list", variables[:1], over.size),
            "map": Type("list", (last,), over.size),
            "transformList": Type("list", (last,), over.size),
            "transformMap": Type("map", (variables[0], last), over.size),
            "transformMapEntry": last._replace(size=0),
            "optMap": optional(last),
            "optFlatMap": last,
        }
        return results.get(node.name, BOOL)


def _parts_in(found: Type) -> int:
    return 1 + sum(map(_parts_in, found.params))


def _variables(node: Node, over: Type) -> tuple[Type, ...]:
    count = len(node.value)
    if node.name.startswith("opt"):
        return (_content(node, over),)
    if over.is_dynamic:
        return (DYN,) * count
    if over.name == "list":
        return (INT, *over.params)[-count:]
    if over.name == "map":
        return over.params[:count]
    rule = "cannot be range of a comprehension (must be list, map, or dynamic)"
    raise CompileError(node.operands[0].offset, f"expression of type '{over}' {rule}")


def _type_constant(node: Node) -> Type:
    if node.name not in TYPE_NAMES:
        raise _undeclared(node)
    return Type(TYPE)


def _require(node: Node, found: Type, wanted: Type) -> Type:
    both = common(found, wanted)
    if both is None:
        raise _mismatch(node, found, wanted)
    return both


def _mismatch(node: Node, found: Type, wanted: Type) -> CompileError:
    return CompileError(node.offset, f"expected type '{wanted}' but found '{found}'")


def _content(node: Node, found: Type) -> Type:
    return DYN if found.is_dynamic else _require(node, found, optional(OPEN)).params[0]


def _selected(node: Node, target: Type) -> Type:
    is_optional = target.name == OPTIONAL
    target = target.params[0] if is_optional else target
    if target.field is not None:
        found = target.field(node.name)
        if found is None:
            raise CompileError(node.offset, f"undefined field '{node.name}'")
    elif target.name == "map" or target.is_dynamic:
        found = target.params[1] if target.params else DYN
    else:
        raise CompileError(node.offset, f"type '{target}' does not support field selection")
    if node.kind == "has":
        return BOOL
    return optional(found) if is_optional or node.kind == "try_select" else found


def _called(node: Node, given: list[Type]) -> Type:
    if node.name not in FUNCTIONS:
        raise _undeclared(node)
    results = []
    for overload in FUNCTIONS[node.name]:
        letters: dict[str, Type] = {}
        if overload.is_method == (node.kind == "method") and bind(overload.params, given, letters):
            results.append(substitute(overload.result, letters))
    if not results:
        target, arguments = (f"{given[0]}.", given[1:]) if node.kind == "method" else ("", given)
        raise _no_overload(node.offset, node.name, f"{target}({', '.join(map(str, arguments))})")
    _check_literal(node)
    return results[0] if len(set(map(str, results))) == 1 else DYN


def _check_literal(node: Node) -> None:
    if node.name in LITERAL_CHECKS and type((argument := node.operands[-1]).value) is str:
        try:
            LITERAL_CHECKS[node.name](argument.value)
        except ValueError:
            raise CompileError(argument.offset, f"invalid {node.name} argument") from None


def _undeclared(node: Node) -> CompileError:
    return CompileError(node.offset, f"undeclared reference to '{node.name}' (in container '')")


def _no_overload(offset: int, name: str, arguments: str) -> CompileError:
    return CompileError(offset, f"found no matching overload for '{name}' applied to '{arguments}'")
