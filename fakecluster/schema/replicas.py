"""Lets a check of a pod's spec run once for all the replicas of a workload.

Only a spec that has passed is remembered. So every error and warning still comes from the check itself.
"""

import hashlib
import re
from functools import lru_cache, partial

import msgspec

from fakecluster.validation import names
from schedcore.model.objects import Obj

_TOKEN_PREFIX = b"kube-api-access-"
_TOKEN_VOLUME = re.compile(b'"%b[a-z0-9]{5}"' % _TOKEN_PREFIX)
_NODE_FIELD = b'"nodeName":'
_MOST = 4096
_is_node_name = lru_cache(maxsize=_MOST)(partial(names.allows, names.subdomain))


def fingerprint(spec: Obj, *context: object) -> bytes:
    """Equal for specs that differ at most in a valid node name, and in the name of their token's volume.

    `context` is all else that the check reads.
    """
    return fingerprint_of_json(msgspec.json.encode((spec, context)), spec.get("nodeName"))


def fingerprint_of_json(text: bytes, node: object) -> bytes:
    """`node` is the `nodeName` of the spec."""
    # JSON has no zero byte, so no other spec can look like the result.
    if type(node) is str and text.count(_NODE_FIELD) == 1 and len(node) <= 253 and _is_node_name(node):
        text = text.replace(b'%b"%b"' % (_NODE_FIELD, node.encode()), _NODE_FIELD + b"\0")
    if (volume := _TOKEN_VOLUME.search(text)) and _TOKEN_PREFIX not in (renamed := text.replace(volume[0], b"\0")):
        text = renamed
    return hashlib.sha256(text).digest()


class Passed(set[bytes]):
    """The fingerprints that one check has passed lately."""

    def note(self, passed: bytes) -> None:
        if len(self) >= _MOST:
            self.clear()
        self.add(passed)
