"""For cases whose admission reads the real server's caches, which may still show the case before."""

import zlib

from tests.support.objects import manifest


class Namespace:
    """A namespace that only one case uses. The fixture `own` gives it."""

    def __init__(self, case):
        self.name = f"case-{zlib.crc32(case.encode()):08x}"

    def manifest(self, labels=None):
        return manifest("v1", "Namespace", self.name, {"labels": labels or {}})

    def holding(self, obj):
        return obj | {"metadata": obj["metadata"] | {"namespace": self.name}}
