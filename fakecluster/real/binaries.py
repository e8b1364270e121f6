"""Finds the control-plane programs."""

import os
import shutil
from pathlib import Path

from schedcore.errors import InputError

PROGRAMS = ("etcd", "kube-apiserver", "kube-scheduler", "kube-controller-manager")
HOW_TO_INSTALL = (
    "micromamba create -y -p .tools -c conda-forge kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd"
    ' kubernetes-helm && export KUBEBUILDER_ASSETS="$PWD/.tools/bin"'
)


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
