import signal
import textwrap

import pytest
from click.testing import CliRunner

from conformance.cli import main
from conformance.runner.session import Session
from conformance.subjects.embedded import Schedcore
from conformance.targets.fake import FakeTarget

HEAD = "version: 1\npurpose: A test.\nprofile: hardened\n"


@pytest.fixture
def write_scenario(tmp_path):
    """Writes `mine/NAME.yaml`. Its text starts on line 4, unless `head` is replaced."""

    def write(text, name="case", head=HEAD):
        path = tmp_path / "mine" / f"{name}.yaml"
        path.parent.mkdir(exist_ok=True)
        path.write_text(head + textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    return write


@pytest.fixture
def session():
    session = Session(FakeTarget(), Schedcore(), timeout=0.05)
    yield session
    session.close()


@pytest.fixture
def invoke(tmp_path, monkeypatch):
    """The command, in this process and in `tmp_path`, for cases in which no scenario runs."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *arguments: None)
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
