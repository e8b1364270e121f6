"""What may go wrong with kind on a machine that has it: another Kubernetes, or too few inotify instances."""

import re
import subprocess
from contextlib import suppress
from pathlib import Path

from conformance.targets.target import Diagnosis, release_warnings
from fakecluster.real import binaries
from fakecluster.schema import tables

INOTIFY = Path("/proc/sys/fs/inotify")
_INOTIFY_NEEDS = {"max_user_instances": 512, "max_user_watches": 524288}
"""The values that kind's page of known issues gives. All nodes share the machine's limits."""
_SECONDS = 60


def diagnose(image: str) -> Diagnosis:
    """`image` is the node image, or nothing for kind's own."""
    kind = binaries.find("kind")
    if not kind:
        return Diagnosis("", _inotify_warnings())
    version = _version_of_image(image) if image else _default_version(Path(kind))
    remedy = f"Run with: --kind-image kindest/node:{tables.version()['gitVersion']}"
    return Diagnosis(version, release_warnings(image or "kind's own image", version, remedy) + _inotify_warnings())


def _default_version(kind: Path) -> str:
    """kind has no command that names its own image, so the name is read from the program."""
    with suppress(OSError):
        if found := re.search(rb"kindest/node:(v[\d.]+)@sha256:", kind.read_bytes()):
            return found[1].decode()
    return ""


def _version_of_image(image: str) -> str:
    """From its tag, or else from the file that kind itself reads. Nothing is pulled."""
    if tagged := re.search(r":(v1\.\d+\.\d+)", image):
        return tagged[1]
    command = ["docker", "run", "--rm", "--pull=never", "--network=none", "--entrypoint=cat", "--", image]
    try:
        return subprocess.check_output(
            [*command, "/kind/version"], stderr=subprocess.DEVNULL, text=True, errors="replace", timeout=_SECONDS
        ).strip()
    except (OSError, subprocess.SubprocessError):
        return ""


def _inotify_warnings() -> list[str]:
    warnings = []
    for name, needed in _INOTIFY_NEEDS.items():
        with suppress(OSError):  # Only Linux has these files. Elsewhere the limits are those of Docker's machine.
            if (limit := int((INOTIFY / name).read_text())) < needed:
                warnings.append(
                    f'fs.inotify.{name} is {limit}, so ten nodes may fail with "too many open files".'
                    f" Raise it with: sudo sysctl fs.inotify.{name}={needed}"
                )
    return warnings
