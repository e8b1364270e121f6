"""The ways in which an expression fails."""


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


class Unsupported(Exception):
    """Kubernetes may take the expression, but we cannot run it. The text names what we lack."""


class EvalError(ValueError):
    """An error value of the language, which `||`, `&&`, `all` and `exists` can absorb."""


class TooCostly(Exception):
    """An evaluation used up its budget."""
