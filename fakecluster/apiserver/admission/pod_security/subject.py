"""A pod as the checks see it, and the phrases that their messages share."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeAlias

from schedcore.model.objects import Obj, dig
from schedcore.model.pods import containers_in


class Violation(NamedTuple):
    reason: str
    detail: str


class Subject(NamedTuple):
    spec: Obj
    annotations: dict[str, str]
    minor: float
    """The minor version of the standards that it is judged by. Infinite for `latest`."""

    def own(self, *path: str) -> Any:
        """A setting of the pod's own security context."""
        return dig(self.spec, "securityContext", *path)

    def settings(self, *path: str) -> dict[str, Any]:
        """A setting of the security context of each container, by the container's name. None where it is absent."""
        return {each["name"]: dig(each, "securityContext", *path) for each in containers_in(self.spec)}

    def setters(self, is_bad: Callable[[Any], object], *path: str) -> tuple[str, list[Any]]:
        """Who gives a setting a bad value, as in `pod and container "a"`, and those values."""
        own = self.own(*path)
        bad = {name: value for name, value in self.settings(*path).items() if value is not None and is_bad(value)}
        is_own_bad = own is not None and bool(is_bad(own))
        who = ["pod"] * is_own_bad + [containers(bad)] * bool(bad)
        return " and ".join(who), [own] * is_own_bad + list(bad.values())


Check: TypeAlias = Callable[[Subject], Violation | None]


def quoted(texts: Iterable[str]) -> str:
    return ", ".join(f'"{text}"' for text in texts)


def listed(noun: str, names: Iterable[str]) -> str:
    """Such as `volume "a"` or `volumes "a", "b"`."""
    names = list(names)
    return f"{plural(noun, len(names))} {quoted(names)}"


def containers(names: Iterable[str]) -> str:
    return listed("container", names)


def plural(noun: str, count: int) -> str:
    return noun if count == 1 else f"{noun}s"


def use(count: int) -> str:
    return "uses" if count == 1 else "use"
