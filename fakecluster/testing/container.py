"""The fake cluster in a container, where other containers can reach it."""

import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self, TypeVar

from fakecluster.runtime.credentials import CONTAINER_NAME, reached_at
from fakecluster.testing.image import build_image
from schedcore.errors import InputError
from schedcore.files.atomic import write_file
from schedcore.process.serving import LOOPBACK

try:
    from testcontainers.core.container import DockerContainer
    from testcontainers.core.network import Network
except ImportError as error:
    raise ImportError("FakeClusterContainer needs testcontainers: pip install 'testcontainers>=4.15'") from error

_Container = TypeVar("_Container", bound=DockerContainer)
_PORT = 6443
_START_SECONDS = 120
_KUBECONFIG_INSIDE = "/etc/fakecluster/kubeconfig"


class FakeClusterContainer(DockerContainer):
    """`fakecluster serve` as a testcontainers container. Without `image`, one is built from the installed code.

    It has a Docker network of its own, unless it is given one, and its name there is `fakecluster`.
    """

    def __init__(self, image: str = "", *, nodes: int = 0, controllers: str = "all", **options: Any) -> None:
        super().__init__(image, **options)
        self.image: str = image and self.image
        self.with_command([f"--nodes={nodes}", f"--controllers={controllers}"])
        self._owned = ExitStack()
        self._served = b""
        self._kubeconfig = ""

    def start(self) -> Self:
        """Returns once the cluster is ready. Raises InputError, with its output, if it does not get that far."""
        docker = self.get_docker_client()
        self.image = self.image or build_image(docker.client)
        if self._network is None:
            self.with_network(self._owned.enter_context(Network()))
        self.with_network_aliases(*dict.fromkeys([*(self._network_aliases or ()), CONTAINER_NAME]))
        if str(_PORT) not in self.ports:
            publish(self, _PORT)
        super().start()
        self._served = self._until_ready()
        path = Path(self._owned.enter_context(tempfile.TemporaryDirectory(prefix="fakecluster-")), "kubeconfig")
        host = self.get_container_host_ip()
        reached = reached_at(self._served, LOOPBACK if host == "localhost" else host, self.get_exposed_port(_PORT))
        write_file(path, reached, private=True)
        self._kubeconfig = str(path)
        return self

    def stop(self, force: bool = True, delete_volume: bool = True) -> None:
        self._served, self._kubeconfig = b"", ""
        with self._owned:
            super().stop(force, delete_volume)

    @property
    def kubeconfig(self) -> str:
        """The path of a kubeconfig for this machine, which lasts as long as the container."""
        self._require_running()
        return self._kubeconfig

    def connect(self, container: _Container) -> _Container:
        """Put a container that has not started on the cluster's network, with KUBECONFIG set. Stop it first."""
        self._require_running()
        assert self._network
        container.with_network(self._network).with_env("KUBECONFIG", _KUBECONFIG_INSIDE)
        container.with_copy_into_container(reached_at(self._served, CONTAINER_NAME), _KUBECONFIG_INSIDE)
        return container

    def _require_running(self) -> None:
        if not self._served:
            raise RuntimeError("the container is not running")

    def _until_ready(self) -> bytes:
        deadline = time.monotonic() + _START_SECONDS
        while b"Ready." not in self.get_logs()[0]:
            self.reload()
            if self.status == "exited" or time.monotonic() > deadline:
                output = b"".join(self.get_logs()).decode(errors="replace")
                raise InputError(f"the fake cluster did not start in its container:\n{output}")
            time.sleep(0.05)
        return bytes(self.exec(["cat", "/tmp/kubeconfig"]).output)


def publish(container: DockerContainer, port: int) -> None:
    """On loopback alone, unless it will be reached on a remote host or at a gateway."""
    docker = container.get_docker_client()
    is_local = docker.get_connection_mode().name == "docker_host" and docker.host() in ("localhost", LOOPBACK)
    binding: Any = (LOOPBACK, None) if is_local else None
    container.ports[str(port)] = binding
