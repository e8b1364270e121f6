"""Turns what a user names into scenarios."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from conformance.scenario.loader import load
from conformance.scenario.model import Scenario
from fakecluster.schema.manifests import suggestion
from schedcore.errors import InputError
from schedcore.files.documents import Located
from schedcore.files.reader import read_own_format

GOLDEN = Path(__file__).parents[1] / "scenarios"
_SUFFIXES = (".yaml", ".yml")


def select(selectors: Sequence[str], profile: str | None = None) -> list[Scenario]:
    """A selector is a file, a folder, or the name of a golden family or scenario. None means all golden ones.

    Raises InputError with every fault found, and also if nothing is selected.
    """
    roots = [_root(selector) for selector in selectors] or [GOLDEN]
    scenarios: dict[str, Scenario] = {}
    seen: set[Path] = set()
    faults = []
    for path in (path for root in roots for path in _files(root)):
        try:
            documents = read_own_format(path)
            if path.resolve() in seen or (path not in roots and _are_manifests(documents)):
                continue
            seen.add(path.resolve())
            scenario = load(path, documents)
            if (twin := scenarios.setdefault(scenario.name, scenario)) is not scenario:
                raise scenario.source.error(f"the name {scenario.name} is taken by {twin.source.place.source}")
        except InputError as error:
            faults.append(str(error))
    if faults:
        raise InputError("\n".join(dict.fromkeys(faults)))
    chosen = [scenario for scenario in scenarios.values() if profile in (None, scenario.profile)]
    if not chosen:
        wanted = f"no {profile} scenario" if profile else "no scenario"
        raise InputError(f"{wanted} in {', '.join(selectors)}")
    return chosen


def _root(selector: str) -> Path:
    if selector and Path(selector).exists():
        return Path(selector)
    golden = {path.parent.name: path.parent for path in GOLDEN.glob("*/*.yaml")}
    golden |= {f"{path.parent.name}/{path.stem}": path for path in GOLDEN.glob("*/*.yaml")}
    if selector.rstrip("/") not in golden:
        hint = suggestion(selector, golden) or "; `conformance list` shows the names"
        raise InputError(f"{selector}: no such file, folder, family or scenario{hint}")
    return golden[selector.rstrip("/")]


def _files(root: Path) -> Iterator[Path]:
    if not root.is_dir():
        yield root
        return
    for path in sorted(root.rglob("*")):
        hidden = any(part.startswith(".") for part in path.relative_to(root).parts)
        if path.suffix.lower() in _SUFFIXES and not hidden and not path.is_dir():
            yield path


def _are_manifests(documents: list[Located]) -> bool:
    """Scenarios may keep the files that they include beside them."""
    return bool(documents) and all("apiVersion" in each and "steps" not in each for each in documents)
