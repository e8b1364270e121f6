"""From the text of an expression to its tree. As `github.com/google/cel-go/parser`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from fakecluster.apiserver.cel.errors import CompileError, Unsupported
from fakecluster.apiserver.cel.functions import FUNCTIONS
from fakecluster.apiserver.cel.lexer import END, LITERAL, NAME, Token, tokens_of
from fakecluster.apiserver.cel.types import RESERVED

MAX_DEPTH = 64
MAX_LENGTH = 100_000

_PRECEDENCE = {"||": 1, "&&": 2, "+": 4, "-": 4, "*": 5, "/": 5, "%": 5}
_PRECEDENCE |= dict.fromkeys(("<", "<=", ">", ">=", "==", "!=", "in"), 3)
_MACROS = {
    **dict.fromkeys((("all", 2), ("exists", 2), ("exists_one", 2), ("existsOne", 2), ("filter", 2)), 1),
    **dict.fromkeys((("map", 2), ("map", 3), ("optMap", 2), ("optFlatMap", 2)), 1),
    **dict.fromkeys((("all", 3), ("exists", 3), ("exists_one", 3), ("existsOne", 3)), 2),
    **{(name, count): 2 for name in ("transformList", "transformMap", "transformMapEntry") for count in (3, 4)},
}
"""How many variables a macro binds, by its name and its number of arguments."""
_OPERAND = (
    "{'[', '{', '(', '.', '-', '!', 'true', 'false', 'null', NUM_FLOAT, NUM_INT, NUM_UINT, STRING, BYTES, IDENTIFIER}"
)


@dataclass(eq=False, slots=True)
class Node:
    """By its kind:

    - `literal` has a `value`, and `name` a `name`.
    - `list` and `map` have their items, or keys and values in turn. One marked with `?` is inside a `maybe`.
    - `select`, `try_select` and `has` have a field's `name`, and one operand.
    - `index`, `try_index`, `logic`, `choice`, `call` and `method` have a function's `name`, and its operands.
    - `loop` has a macro's `name`, its variables as `value`, and the range and then its expressions as operands.
    """

    kind: str
    offset: int
    name: str = ""
    operands: Sequence["Node"] = ()
    value: Any = None
    depth: int = field(init=False)

    def __post_init__(self) -> None:
        self.depth = 1 + max((operand.depth for operand in self.operands), default=0)
        _check_depth(self.depth)


def parse(source: str) -> Node:
    """Raises CompileError or Unsupported."""
    if len(source) > MAX_LENGTH:
        raise CompileError(0, f"expression code point size exceeds limit: size: {len(source)}, limit {MAX_LENGTH}")
    parser = _Parser(tokens_of(source))
    tree = parser.expression()
    parser.expect(END)
    return tree


def _check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise Unsupported(f"CEL expressions that are nested more than {MAX_DEPTH} deep")


class _Parser:
    def __init__(self, tokens: list[Token]) -> None:
        self._left = tokens[::-1]
        self._depth = 0

    def expression(self) -> Node:
        self._depth += 1
        _check_depth(self._depth)
        node = self._binary(1)
        if mark := self._accept("?"):
            chosen = self._binary(1)
            self.expect(":")
            node = Node("choice", mark.offset, "_?_:_", (node, chosen, self.expression()))
        self._depth -= 1
        return node

    def expect(self, kind: str) -> Token:
        if token := self._accept(kind):
            return token
        found, wanted = self._left[-1], {END: END, NAME: "IDENTIFIER"}.get(kind, f"'{kind}'")
        if found.kind == END and kind == ")":
            raise CompileError(found.offset, f"Syntax error: missing {wanted} at '{END}'")
        is_alone = found.kind != END and self._left[-2].kind == kind
        problem = "extraneous" if is_alone else "mismatched"
        raise CompileError(found.offset, f"Syntax error: {problem} input '{found.text}' expecting {wanted}")

    def _accept(self, kind: str) -> Token | None:
        return self._left.pop() if self._left[-1].kind == kind else None

    def _binary(self, weakest: int) -> Node:
        node = self._unary()
        while (strength := _PRECEDENCE.get(self._left[-1].kind, 0)) >= weakest:
            sign = self._left.pop()
            operands = [node, self._binary(strength + 1)]
            is_logic = sign.kind in ("||", "&&")
            while is_logic and self._accept(sign.kind):  # One node, so that a long chain is not a deep one.
                operands.append(self._binary(strength + 1))
            name = "@in" if sign.kind == "in" else f"_{sign.kind}_"
            node = Node("logic" if is_logic else "call", sign.offset, name, operands)
        return node

    def _unary(self) -> Node:
        first, count = self._left[-1], 0
        while first.kind in ("!", "-") and self._accept(first.kind):
            count += 1
        following = self._left[-1]
        if first.kind == "-" and count == 1 and type(following.value) in (int, float):
            self._left[-1], count = following._replace(value=-following.value, offset=first.offset), 0
        node = self._member()
        return Node("call", first.offset, f"{first.kind}_", (node,)) if count % 2 else node

    def _member(self) -> Node:
        node = self._primary()
        while mark := self._accept(".") or self._accept("["):
            is_optional = self._accept("?")
            if mark.kind == "[":
                kind, name = ("try_index", "_[?_]") if is_optional else ("index", "_[_]")
                node = Node(kind, mark.offset, name, (node, self.expression()))
                self.expect("]")
                continue
            if (word := self._accept(NAME)) is None:
                found = self._left[-1]
                text = "" if found.kind == END else found.text
                raise CompileError(found.offset, f"Syntax error: no viable alternative at input '.{text}'")
            if not is_optional and (bracket := self._accept("(")):
                node = _method(node, word.text, self._arguments(), bracket.offset)
            else:
                node = Node("try_select" if is_optional else "select", mark.offset, word.text, (node,))
        return node

    def _primary(self) -> Node:
        token = self._left.pop()
        if token.kind == LITERAL:
            if type(token.value) is int and not -(2**63) <= token.value < 2**63:
                raise CompileError(token.offset, "invalid int literal")
            return Node("literal", token.offset, value=token.value)
        if token.kind == "(":
            node = self.expression()
            self.expect(")")
            return node
        if token.kind == "[":
            return Node("list", token.offset, operands=self._sequence("]", self._item))
        if token.kind == "{":
            return Node("map", token.offset, operands=self._sequence("}", self._entry))
        if token.kind in (NAME, "."):
            return self._named(token if token.kind == NAME else self.expect(NAME))
        raise CompileError(token.offset, f"Syntax error: mismatched input '{token.text}' expecting {_OPERAND}")

    def _named(self, word: Token) -> Node:
        if word.text in RESERVED:
            raise CompileError(word.offset, f"reserved identifier: {word.text}")
        if word.text == "google":
            raise Unsupported("the CEL names of protobuf types")
        if (bracket := self._accept("(")) is None:
            return Node("name", word.offset, word.text)
        operands = self._arguments()
        if word.text != "has" or len(operands) != 1:
            return Node("call", bracket.offset, word.text, operands)
        if operands[0].kind != "select":
            raise CompileError(operands[0].offset, "invalid argument to has() macro")
        return Node("has", bracket.offset, operands[0].name, operands[0].operands)

    def _arguments(self) -> list[Node]:
        return self._sequence(")", lambda: [self.expression()])

    def _sequence(self, closer: str, read: Callable[[], list[Node]]) -> list[Node]:
        nodes: list[Node] = []
        while not self._accept(closer):
            nodes += read()
            if not self._accept(","):
                self.expect(closer)
                break
        return nodes

    def _item(self) -> list[Node]:
        mark = self._accept("?")
        return [_marked(self.expression(), mark)]

    def _entry(self) -> list[Node]:
        mark, key = self._accept("?"), self.expression()
        self.expect(":")
        return [key, _marked(self.expression(), mark)]


def _marked(node: Node, mark: Token | None) -> Node:
    return Node("maybe", node.offset, operands=(node,)) if mark else node


def _method(target: Node, name: str, operands: list[Node], offset: int) -> Node:
    if count := _MACROS.get((name, len(operands))):
        for variable in operands[:count]:
            if variable.kind != "name":
                raise CompileError(variable.offset, "argument must be a simple name")
        variables = tuple(variable.name for variable in operands[:count])
        return Node("loop", offset, name.replace("existsOne", "exists_one"), (target, *operands[count:]), variables)
    qualified = f"{target.name}.{name}"
    if target.kind == "name" and qualified in FUNCTIONS:
        return Node("call", offset, qualified, operands)
    return Node("method", offset, name, (target, *operands))
