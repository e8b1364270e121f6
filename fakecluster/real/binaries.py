"""Finds the control-plane programs."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from schedcore.errors import InputError

PROGRAMS = ("etcd", "kube-apiserver", "kube-scheduler", "kube-controller-manager")
HOW_TO_INSTALL = (
    "micromamba create -y -p .tools -c conda-forge kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd"
    ' kubernetes-helm && export KUBEBUILDER_ASSETS="$PWD/.tools/bin"'
)
_VERSION_SECONDS = 30
_WATCH_PROGRESS_SINCE = {(3, 4): 31, (3, 5): 13}
"""The first patch release whose progress reports kube-apiserver trusts. It trusts all of 3.6 and later."""


def find(program: str) -> str | None:
    """The program's absolute path. It is looked for in KUBEBUILDER_ASSETS, and then on PATH."""
    path = shutil.which(program, path=os.environ.get("KUBEBUILDER_ASSETS", "")) or shutil.which(program)
    return path and str(Path(path).absolute())


def require(*programs: str) -> dict[str, str]:
    """The path of each program. Raises InputError, with the way to install the ones that are missing."""
    found = {program: path for program in programs if (path := find(program))}
    if missing := [program for program in programs if program not in found]:
        raise InputError(
            f"{', '.join(missing)} not found in KUBEBUILDER_ASSETS or on PATH. Install with: {HOW_TO_INSTALL}"
        )
    return found


def version(program: str) -> str:
    """What the program says that it is, such as `v1.34.3`. Raises InputError."""
    path = require(program)[program]
    try:
        answer = subprocess.run(
            [path, "--version"], capture_output=True, text=True, errors="replace", timeout=_VERSION_SECONDS, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InputError(f"{path} does not run: {error}") from None
    if not (found := re.search(r"\d+\.\d+\.\d+\S*", answer.stdout)):
        raise InputError(f"{path} does not tell its version: {answer.stderr.strip() or answer.stdout.strip()}")
    return f"v{found[0]}"


def etcd_shortcoming() -> str | None:
    """What the API server leaves out because the etcd that is installed is old, or None. Raises InputError."""
    found = version("etcd")
    major, minor, patch = map(int, re.findall(r"\d+", found)[:3])
    if (major, minor) >= (3, 4) and patch >= _WATCH_PROGRESS_SINCE.get((major, minor), 0):
        return None
    return (
        f"on etcd {found} the API server streams no lists, and hides the 429 of a watch cache that is starting."
        f" For those, replace {find('etcd')} by etcd 3.5.13 or later, from https://github.com/etcd-io/etcd/releases"
    )
