"""What this machine's Docker can do, found out before a run begins."""

import importlib.util
import shutil
import subprocess
from contextlib import closing
from functools import cache

from schedcore.errors import InputError

_HOW_TO_INSTALL = "Install Docker Engine or Docker Desktop (https://docs.docker.com/get-docker/), and start it"
_SECONDS = 20


def require_docker() -> None:
    """Raises InputError."""
    if not shutil.which("docker"):
        raise InputError(f"docker not found on PATH. {_HOW_TO_INSTALL}")
    try:
        answer = subprocess.run(
            ["docker", "version"], capture_output=True, text=True, errors="replace", timeout=_SECONDS, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InputError(f"no Docker engine answers: {error}. {_HOW_TO_INSTALL}") from None
    if answer.returncode:
        raise InputError(f"no Docker engine answers: {answer.stderr.strip().rstrip('.')}. {_HOW_TO_INSTALL}")


def require_testcontainers() -> None:
    """Raises InputError."""
    if not importlib.util.find_spec("testcontainers"):
        raise InputError("the package testcontainers is missing. Install with: pip install 'testcontainers>=4.15'")
    require_docker()


@cache
def is_desktop() -> bool:
    """Whether containers run in Docker Desktop's virtual machine, apart from our loopback. Raises InputError."""
    from docker.errors import DockerException
    from testcontainers.core.docker_client import DockerClient

    try:
        with closing(DockerClient().client) as client:
            return "Docker Desktop" in client.info()["OperatingSystem"]
    except DockerException as error:
        raise InputError(f"no Docker engine answers: {error}. {_HOW_TO_INSTALL}") from None


def exposed_port(image: str) -> int:
    """The image's TCP port if it exposes just one, or else 0. It is pulled if need be. Raises InputError."""
    from docker.errors import DockerException, ImageNotFound
    from testcontainers.core.docker_client import DockerClient

    try:
        with closing(DockerClient().client) as client:
            try:
                found = client.images.get(image)
            except ImageNotFound:
                found = client.images.pull(image)
    except DockerException as error:
        raise InputError(f"cannot get the image {image}: {getattr(error, 'explanation', error)}") from None
    ports = [port for port in found.attrs["Config"].get("ExposedPorts") or () if port.endswith("/tcp")]
    return int(ports[0].removesuffix("/tcp")) if len(ports) == 1 else 0
