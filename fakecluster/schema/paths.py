"""Places within an object."""

import re
from typing import TypeAlias

Path: TypeAlias = tuple[str | int, ...]


def spell(path: Path) -> str:
    """As Kubernetes writes it: `spec.containers[0].name`."""
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".")


def parse_path(text: str) -> Path:
    """The reverse of `spell`."""
    return tuple(int(step) if step.isdecimal() else step for step in re.findall(r"[^.\[\]]+", text))


class Mismatch(ValueError):
    """A value that its field cannot hold."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{spell(path)}: {cause}" if path else cause)
        self.path = path
        self.cause = cause

    @property
    def go_text(self) -> str:
        """What the API server says. The error's own text is for people, and may say more."""
        return str(self)
