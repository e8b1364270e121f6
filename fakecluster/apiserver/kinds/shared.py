"""Strategies and validators that several API groups share."""

import re
from typing import Any

from fakecluster.apiserver.kinds.strategy import Strategy
from fakecluster.validation import names
from fakecluster.validation.field import Field, Grammar
from schedcore.model.objects import Obj


class SpecGeneration(Strategy):
    """A kind whose generation counts the changes of its spec."""

    def generation_basis(self, obj: Obj) -> Any:
        return obj["spec"]


def require_matching(field: Field, grammar: Grammar, detail: str = "") -> None:
    if field.require(detail):
        field.matches(grammar)


def validate_length(field: Field, limit: int) -> None:
    if len((field.value or "").encode(errors="replace")) > limit:
        field.too_long(limit)


def validate_domain(field: Field, segments: int) -> None:
    """A name with at least two or three segments."""
    if field.require():
        if problems := ",".join(names.subdomain(field.value)):
            field.invalid(problems)
        elif field.value.count(".") < segments - 1:
            count = "two" if segments == 2 else "three"
            field.invalid(f"should be a domain with at least {count} segments separated by dots")


def validate_driver_name(field: Field) -> None:
    """Check the name of a CSI or a device driver. Unlike other names it may have capitals."""
    field.require()
    validate_length(field, 63)
    for problem in names.subdomain(field.value.lower()):
        field.invalid(problem)


def validate_prefixed_path(field: Field) -> None:
    if not field.require():
        return
    domain, _, path = field.value.partition("/")
    if not domain or not path:
        field.invalid('must be a domain-prefixed path (such as "acme.io/foo")')
        return
    field.with_value(domain).matches(names.subdomain)
    allowed = r"[A-Za-z0-9/\-._~%!$&'()*+,;=:]+"
    if not re.fullmatch(allowed, path):
        field.invalid(f"Invalid path (regex used for validation is '{allowed}')", path)
