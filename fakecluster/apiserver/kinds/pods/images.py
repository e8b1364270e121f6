"""The pull policy that an image reference implies."""

import re
from functools import lru_cache

_HOST_PART = "[a-zA-Z0-9]+(?:-+[a-zA-Z0-9]+)*"
_PATH_PART = "[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*"
_REGISTRY = rf"(?:{_HOST_PART}(?:\.{_HOST_PART})*|\[[a-fA-F0-9:]+\])(?::[0-9]+)?"
_DIGEST = "sha256:[a-f0-9]{64}|sha384:[a-f0-9]{96}|sha512:[a-f0-9]{128}"
_LATEST = re.compile(rf"(?:{_REGISTRY}/)?(?P<path>{_PATH_PART}(?:/{_PATH_PART})*)(?::latest(?:@(?:{_DIGEST}))?)?")
_IMAGE_ID = re.compile("[a-f0-9]{64}")
_LONGEST_PATH = 255


@lru_cache(maxsize=256)
def pull_policy(image: str) -> str:
    """`Always` for the tag `latest`, written or implied. A malformed reference has no tag."""
    match = _LATEST.fullmatch(image)
    is_latest = match and len(match["path"]) <= _LONGEST_PATH and not _IMAGE_ID.fullmatch(image)
    return "Always" if is_latest else "IfNotPresent"
