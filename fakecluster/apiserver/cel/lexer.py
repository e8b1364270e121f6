"""Splits an expression into tokens."""

import re
from typing import Any, NamedTuple

from fakecluster.apiserver.cel.errors import CompileError
from fakecluster.apiserver.cel.values import UINT, Tagged

END, NAME, LITERAL = "<EOF>", "name", "literal"

_TOKEN = re.compile(
    r"""(?P<blank>[ \t\r\n\f]++|//[^\n]*+)
      | (?P<raw>[bB]?[rR](?:'''.*?'''|\"\"\".*?\"\"\"|'[^'\r\n]*+'|"[^"\r\n]*+"))
      | (?P<text>[bB]?(?:'''(?:\\.|[^\\])*?'''|\"\"\"(?:\\.|[^\\])*?\"\"\"
                        |'(?:\\.|[^\\'\r\n])*+'|"(?:\\.|[^\\"\r\n])*+"))
      | (?P<double>[0-9]*+\.[0-9]++(?:[eE][+-]?[0-9]++)?|[0-9]++[eE][+-]?[0-9]++)
      | (?P<integer>(?:0x[0-9a-fA-F]++|[0-9]++)[uU]?)
      | (?P<word>[A-Za-z_][A-Za-z0-9_]*+)
      | (?P<sign>[=!<>]=|&&|\|\||[-+*/%<>!?:.,()\[\]{}])""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\([xX][0-9a-fA-F]{2}|[0-3][0-7]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)", re.DOTALL)
_SIMPLE_ESCAPES = dict(zip("abfnrtv\\?\"'`", "\a\b\f\n\r\t\v\\?\"'`", strict=True))
_CONSTANTS = {"true": True, "false": False, "null": None}


class Token(NamedTuple):
    kind: str
    """For an operator or a bracket, its text."""
    text: str
    offset: int
    value: Any = None


def tokens_of(source: str) -> list[Token]:
    """The last one is END. Raises CompileError."""
    tokens, position = [], 0
    while position < len(source):
        match = _TOKEN.match(source, position)
        if match is None:
            stray = source[position : len(source) if source[position] in "'\"" else position + 1]
            stray = source[position : position + 2] if stray in "=&|" else stray
            raise CompileError(position, f"Syntax error: token recognition error at: '{stray}'")
        if match.lastgroup != "blank":
            tokens.append(_token(match.lastgroup, match[0], position))
        position = match.end()
    return [*tokens, Token(END, END, len(source))]


def _token(group: str | None, text: str, offset: int) -> Token:
    if group == "sign" or text == "in":
        return Token(text, text, offset)
    if group == "word":
        return Token(LITERAL if text in _CONSTANTS else NAME, text, offset, _CONSTANTS.get(text))
    if group == "double":
        return Token(LITERAL, text, offset, float(text))
    if group == "integer":
        return Token(LITERAL, text, offset, _integer(text, offset))
    try:
        return Token(LITERAL, text, offset, _quoted(text, is_raw=group == "raw"))
    except (KeyError, ValueError, OverflowError):
        raise CompileError(offset, f"Syntax error: token recognition error at: '{_up_to_bad_escape(text)}'") from None


def _integer(text: str, offset: int) -> int | Tagged:
    """The range of a signed one is checked once its sign is known."""
    digits = text.rstrip("uU")
    number = int(digits, 16 if "x" in digits else 10) if len(digits) < 100 else 2**64
    if digits != text and number >= 2**64:
        raise CompileError(offset, "invalid uint literal")
    return number if digits == text else Tagged(UINT, number)


def _quoted(text: str, is_raw: bool) -> str | bytes:
    is_bytes, quoted = text[0] in "bB", text.lstrip("bBrR")
    body = quoted[3:-3] if len(quoted) >= 6 and quoted[:3] in ("'''", '"""') else quoted[1:-1]
    if is_bytes:  # One character a byte, so that an escape can stand for any byte.
        body = body.encode().decode("latin-1")
    if not is_raw:
        body = _ESCAPE.sub(_unescape, body)
    return body.encode("latin-1") if is_bytes else body.encode().decode()


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    if len(code) == 1:
        return _SIMPLE_ESCAPES[code]
    return chr(int(code, 8) if code[0].isdigit() else int(code[1:], 16))


def _up_to_bad_escape(text: str) -> str:
    ends = (match.end() for match in _ESCAPE.finditer(text) if len(match[1]) == 1 and match[1] not in _SIMPLE_ESCAPES)
    return text[: next(ends, None)]
