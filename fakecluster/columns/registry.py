"""The columns of each built-in resource."""

from collections.abc import Sequence

from fakecluster.columns.column import CREATED_AT, NAME, Column

_COLUMNS: dict[str, Sequence[Column]] = {}


def columns_of(resource_name: str) -> Sequence[Column]:
    return _COLUMNS.get(resource_name, (NAME, CREATED_AT))
