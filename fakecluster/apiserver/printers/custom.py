"""The columns that a CustomResourceDefinition asks for.

As `k8s.io/apiextensions-apiserver/pkg/registry/customresource/tableconvertor`.
"""

from typing import Any

from fakecluster.apiserver.printers.column import NAME, Column, since
from fakecluster.schema.constraints import go_number
from fakecluster.schema.jsonpath import JsonPath
from fakecluster.validation.field import show
from schedcore.model.objects import Obj

_AGE = {"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"}


def columns_for(version: Obj) -> list[Column]:
    """As on a real server, the columns stop at the first one whose JSONPath does not parse."""
    columns = [NAME]
    for wanted in version.get("additionalPrinterColumns", [_AGE]):
        try:
            columns.append(_column(wanted))
        except ValueError:
            break
    return columns


def _column(wanted: Obj) -> Column:
    path = JsonPath(wanted["jsonPath"])

    def cell(obj: Obj, now: float) -> Any:
        found = path.find(obj)
        return _cell(found[0], wanted["type"], now) if found else None

    origin = f"Custom resource definition column (in JSONPath format): {wanted['jsonPath']}"
    style = wanted.get("format", ""), wanted.get("priority", 0), wanted.get("description", origin)
    return Column(wanted["name"], cell, wanted["type"], *style)


def _cell(value: Any, column_type: str, now: float) -> Any:
    match column_type, value:
        case "string", None:
            return "<no value>"
        case ("string", str()) | ("boolean", bool()):
            return value
        case "string", _:
            return go_number(value) if type(value) is float else show(value)
        case "integer" | "number", int() | float() if type(value) is not bool:
            return int(value) if column_type == "integer" else value
        case "date", str():
            try:
                return since(value, now)
            except (ValueError, OverflowError):
                return "<invalid>"
    return None
