"""Writes YAML that kubectl reads back as it was."""

from contextlib import suppress
from typing import Any

import yaml

from schedcore.files import scalars


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _represent_text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    """PyYAML alone would leave `y` and `1e3` unquoted."""
    style = "'"
    with suppress(ValueError):
        if isinstance(scalars.resolve(text), str):
            style = "|" if "\n" in text else ""
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _represent_text)


def to_yaml(*documents: Any) -> str:
    return yaml.dump_all(documents, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=120)
