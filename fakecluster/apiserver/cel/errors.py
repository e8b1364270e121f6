"""The ways in which an expression fails."""

_MOST_SHOWN = 100


class CompileError(Exception):
    """Kubernetes would refuse the expression."""

    def __init__(self, offset: int, cause: str) -> None:
        super().__init__(cause)
        self.offset = offset

    def within(self, source: str) -> str:
        """The cause, and a pointer to its place."""
        *earlier, before = source[: self.offset].split("\n")
        line = source.split("\n")[len(earlier)]
        return f"ERROR: <input>:{len(earlier) + 1}:{len(before) + 1}: {self}\n | {line}\n | {'.' * len(before)}^"


class CompileErrors(CompileError):
    """All that the type checker found, in the order of the source."""

    def __init__(self, found: list[CompileError]) -> None:
        self._found = sorted(found, key=lambda error: error.offset)
        super().__init__(self._found[0].offset, str(self._found[0]))

    def within(self, source: str) -> str:
        lines = [error.within(source) for error in self._found[:_MOST_SHOWN]]
        left_out = len(self._found) - len(lines)
        return "\n".join([*lines, f"{left_out} more errors were truncated"] if left_out else lines)


class Unsupported(Exception):
    """Kubernetes may take the expression, but we cannot run it. The text names what we lack."""


class EvalError(ValueError):
    """An error value of the language, which `||`, `&&`, `all` and `exists` can absorb."""


class TooCostly(Exception):
    """An evaluation used up its budget."""
