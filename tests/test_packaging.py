"""Every package that we import is declared, and the extender's image installs only schedcore's."""

import ast
import configparser
import re
import sys
import tomllib
from functools import cache
from importlib.metadata import packages_distributions

import pytest

from tests.support.commands import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
REQUIRED, EXTRAS = PROJECT["dependencies"], PROJECT["optional-dependencies"]
OURS = {"benchmarks", "conformance", "fakecluster", "schedcore", "tests", "tools"}
DISTRIBUTIONS = packages_distributions() | {
    "google": ["protobuf"],  # Many distributions share this namespace.
    "lightkube": ["lightkube"],
    "zoneinfo": ["tzdata"],  # It reads this package on a machine that has no time zones of its own.
}


def name_of(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def modules_in(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


@cache
def imported_by(folder):
    """The names of the distributions, each with one file that imports it."""
    return {
        name_of(DISTRIBUTIONS.get(module, [module])[0]): str(path.relative_to(ROOT))
        for path in (ROOT / folder).rglob("*.py")
        for module in modules_in(path)
        if module in DISTRIBUTIONS or not (module in sys.stdlib_module_names or path.with_stem(module).exists())
        if module not in OURS
    }


def for_benchmarks():
    tox = configparser.ConfigParser()
    tox.read(ROOT / "tox.ini")
    return tox["testenv:bench"]["deps"].split()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("folder", "optional"),
    [
        ("schedcore", []),
        ("fakecluster", EXTRAS["containers"]),
        ("conformance", EXTRAS["containers"]),
        ("tools", []),
        ("tests", EXTRAS["test"]),
        ("examples", EXTRAS["test"]),
        ("benchmarks", for_benchmarks()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_import_is_declared(folder, optional):
    declared = set(map(name_of, REQUIRED + optional))
    assert {name: file for name, file in imported_by(folder).items() if name not in declared} == {}


@pytest.mark.slow
def test_every_dependency_is_imported():
    imported = {name for folder in ("schedcore", "fakecluster", "conformance") for name in imported_by(folder)}
    assert set(map(name_of, REQUIRED)) - imported == {"pytest-xdist"}  # The launcher loads it as a plugin.


def test_the_image_installs_what_schedcore_imports():
    listed = re.findall(r'^  "(.*)"', (ROOT / "Dockerfile").read_text(), re.M)
    assert listed == [each for each in REQUIRED if name_of(each) in imported_by("schedcore")]


def test_the_notice_names_every_table():
    tables = [path.name for path in ROOT.glob("fakecluster/schema/*.json")]
    assert tables
    assert [name for name in tables if name not in (ROOT / "NOTICE").read_text()] == []
