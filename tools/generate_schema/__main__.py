"""Writes the schema tables anew from a real API server: `python -m tools.generate_schema`."""

import asyncio
import json
from pathlib import Path
from typing import Any

from fakecluster.real import binaries
from fakecluster.real.plane import control_plane
from fakecluster.schema.tables import FOLDER
from schedcore.kube.api import Api, group_path
from schedcore.kube.discovery import group_versions
from schedcore.model.objects import Obj
from tools.generate_schema.defaults import defaults
from tools.generate_schema.go_types import GoTypes


def _compact(schema: Obj) -> Obj:
    """The schema without descriptions, and with each reference as a bare name under `$ref`."""
    compact: Obj = {}
    for key, value in schema.items():
        match key:
            case "description":
                pass
            case "$ref":
                compact[key] = value.rpartition("/")[2]
            case "allOf" if len(value) == 1:
                compact |= _compact(value[0])
            case "properties":
                compact[key] = {name: _compact(field) for name, field in value.items()}
            case "items" | "additionalProperties" if isinstance(value, dict):
                compact[key] = _compact(value)
            case _:
                compact[key] = value
    return compact


def _one_entry_a_line(table: dict[str, Any]) -> str:
    lines = (f"{json.dumps(k)}:{json.dumps(v, separators=(',', ':'), sort_keys=True)}" for k, v in table.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _is_version(key: str) -> bool:
    """Whether a field of `/version` tells the release, and not the build."""
    return key == "gitVersion" or key.lower().endswith(("major", "minor"))


async def tables(api: Api) -> dict[str, str]:
    """The text of each table, by file name. The server must be new, and have its controllers."""
    resources: Obj = {}
    types: Obj = {}
    for version in await group_versions(api):
        resources[version] = (await api.request("GET", group_path(version)))["resources"]
        document = await api.request("GET", f"/openapi/v3{group_path(version)}")
        types |= {name: _compact(schema) for name, schema in document["components"]["schemas"].items()}
    go_types = GoTypes(Path(binaries.require("kube-apiserver")["kube-apiserver"]).read_bytes())
    for name, schema in types.items():
        go_types.annotate(name, schema)
    build = await api.request("GET", "/version")
    return {
        "defaults.json": _one_entry_a_line(await defaults(api)),
        "resources.json": _one_entry_a_line(resources),
        "types.json": _one_entry_a_line(dict(sorted(types.items()))),
        "version.json": _one_entry_a_line({key: value for key, value in build.items() if _is_version(key)}),
    }


async def main() -> None:
    async with control_plane() as plane:
        for name, text in (await tables(plane.api)).items():
            (FOLDER / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    asyncio.run(main())
