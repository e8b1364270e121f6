import pytest

from tests.support.objects import pod
from tests.support.rules import (
    fitting,
)


@pytest.mark.parametrize(
    ("resource", "options", "nodes"),
    [
        ("example.com/gpu", {}, ""),
        ("example.com/gpu", {"ignored": ["example.com/gpu"]}, "abcd"),
        ("example.com/gpu", {"ignored_groups": ["example.com"]}, "abcd"),
        ("cpu", {"ignored": ["cpu"]}, ""),
    ],
)
def test_ignored_resources(resource, options, nodes):
    assert fitting("NodeResourcesFit", pod(requests={resource: 9}), **options) == nodes
