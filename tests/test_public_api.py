"""The public names are documented and exported. typed_usage.py checks their types."""

import ast
import inspect
import re
from importlib import import_module

import pytest

from tests.support.commands import ROOT

SECTIONS = dict(re.findall(r"^## `(\S+)`\n(.*?)(?=^## |\Z)", (ROOT / "docs/api.md").read_text(), re.M | re.S))
MODULES = ["fakecluster", "fakecluster.builders", "fakecluster.testing", "fakecluster.testing.provider", "schedcore"]


def test_the_page_has_a_section_for_each_module():
    assert list(SECTIONS) == MODULES


@pytest.mark.parametrize("name", MODULES)
def test_the_page_lists_what_is_exported(name):
    module = import_module(name)
    first_cells = " ".join(re.findall(r"^\|(.*?)\|", SECTIONS[name], re.M))
    assert sorted(re.findall(r"`(\w+)`", first_cells)) == sorted(module.__all__)
    assert all(hasattr(module, each) for each in module.__all__)
    assert not hasattr(module, "misspelt")


@pytest.mark.parametrize("name", ["fakecluster", "fakecluster.testing", "schedcore"])
def test_a_type_checker_is_given_the_names_that_load_on_first_use(name):
    module = import_module(name)
    (checking,) = [node for node in ast.parse(inspect.getsource(module)).body if isinstance(node, ast.If)]
    assert {alias.name: line.module for line in checking.body for alias in line.names} == module._HOMES
