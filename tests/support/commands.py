"""Runs the project's commands as a user would: in processes of their own."""

import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[2]


def command(name, *arguments, prelude=""):
    """`prelude` is Python that runs first."""
    program = f"{prelude}\nfrom {name}.cli import main; main(prog_name={name!r})"
    return [sys.executable, "-c", program, *map(str, arguments)]


def run(name, *arguments, prelude="", timeout=300, **options):
    return subprocess.run(
        command(name, *arguments, prelude=prelude),
        capture_output=True,
        text=True,
        timeout=timeout,
        check=False,
        **options,
    )


@contextmanager
def running(name, *arguments, prelude="", **options):
    """The process, with both its outputs on `stdout`. It is killed if it outlives the block."""
    arguments = command(name, *arguments, prelude=prelude)
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def read_until(process, pattern):
    seen = []
    for line in process.stdout:
        if match := re.search(pattern, line):
            return match
        seen.append(line)
    raise AssertionError(f"the process ended without printing {pattern}:\n{''.join(seen)}")
