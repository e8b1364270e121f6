from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from schedcore.model import quantity


@pytest.mark.parametrize(
    ("text", "value"),
    [("1Gi", 2**30), ("1G", 10**9), ("500m", Fraction(1, 2)), ("1e3", 1000), ("1E", 10**18), (".5Ki", 512), (2, 2)],
)
def test_quantities(text, value):
    assert quantity.parse(text) == value


@pytest.mark.parametrize("text", ["", "1GB", "1gi", "1K", "Gi", "1 Gi", "1e999999999", "\u0661", True, None])
def test_what_is_no_quantity(text):
    with pytest.raises(ValueError, match="is not a quantity"):
        quantity.parse(text)


def test_quantities_round_up():
    assert (quantity.units("1001m"), quantity.millis("100100u")) == (2, 101)


@given(st.decimals(0, 10**6, places=3), st.sampled_from(["", "m", "k", "G", "Ki", "Gi", "e3", "e-2"]))
def test_the_canonical_form_keeps_the_value(number, suffix):
    text = f"{number:f}{suffix}"
    assert quantity.parse(quantity.canonical(text)) == quantity.parse(text)
