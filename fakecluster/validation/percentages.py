"""Amounts that are a count or a percentage, such as `maxUnavailable`."""

from fakecluster.validation import names
from fakecluster.validation.field import Field

_percentage = names.grammar(
    "[0-9]+%", None, "a valid percent string must be a numeric string followed by an ending '%'", "1%", "93%"
)
_LARGEST = 2**63 - 1


def validate_amount(amount: Field) -> None:
    """A count that is not negative, or a percentage of any size. An absent field passes."""
    if isinstance(amount.value, str):
        amount.matches(_percentage)
    else:
        amount.at_least(0)


def validate_bounded_amount(amount: Field) -> None:
    """As `validate_amount`, but a percentage may not exceed 100%."""
    validate_amount(amount)
    if isinstance(amount.value, str) and number_in(amount.value) > 100:
        amount.invalid("must not be greater than 100%")


def number_in(amount: int | str | None) -> int:
    """The count, or the figure before the percent sign. Other text counts as 0, unless it is a number itself."""
    if not isinstance(amount, str):
        return amount or 0
    if names.allows(_percentage, amount):
        return min(int(amount[:-1].lstrip("0")[:20] or 0), _LARGEST)
    digits = amount[1:] if amount.startswith(("+", "-")) else amount
    return int(amount) if digits.isascii() and digits.isdigit() and len(digits) < 20 else 0
