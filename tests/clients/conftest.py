"""Real clients, unmodified, against `fakecluster serve`."""

import json
import subprocess
from contextlib import contextmanager

import pytest

from tests.support.binaries import require_real
from tests.support.commands import read_until, running
from tests.support.rest import Rest


@pytest.fixture
def serve(tmp_path):
    """Starts a cluster with three nodes, and gives a client of it."""

    @contextmanager
    def start(*options):
        with running("fakecluster", "serve", "--kubeconfig=config", "--nodes=3", *options, cwd=tmp_path) as process:
            read_until(process, "Ready")
            with Rest(tmp_path / "config") as rest:
                yield rest
            process.terminate()
            assert (process.stdout.read(), process.wait(60)) == ("", 0)

    return start


@pytest.fixture
def served(serve):
    with serve() as rest:
        yield rest


class Tool:
    """A program that has a home folder of its own, and knows no cluster but ours."""

    def __init__(self, name, kubeconfig, home):
        self._program = require_real(programs=[name])[name]
        self._options = {"env": {"KUBECONFIG": kubeconfig, "HOME": str(home), "PATH": "/usr/bin:/bin"}, "text": True}

    def __call__(self, line, *more, given=None, code=0):
        """Its output, followed by its errors. `given` goes to its input as JSON."""
        command, data = [self._program, *line.split(), *map(str, more)], json.dumps(given)
        result = subprocess.run(command, input=data, capture_output=True, timeout=120, check=False, **self._options)
        assert result.returncode == code, result.stderr
        return result.stdout + result.stderr

    @contextmanager
    def running(self, line):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen([self._program, *line.split()], **pipes, **self._options) as process:
            try:
                yield process
            finally:
                process.kill()


@pytest.fixture
def kubectl(served, tmp_path):
    return Tool("kubectl", served.kubeconfig, tmp_path)


@pytest.fixture
def helm(served, tmp_path):
    return Tool("helm", served.kubeconfig, tmp_path)
