"""The options that name somebody's extender, descheduler or estimator."""

import errno
import shlex
import shutil
import socket
from pathlib import Path
from typing import Any, Literal

import click
from click.core import ParameterSource
from yarl import URL

from conformance.docker import exposed_port, is_desktop, require_testcontainers
from conformance.settings import Dialect, ExtenderSettings
from fakecluster.runtime.credentials import check_replaceable
from schedcore.errors import InputError
from schedcore.files.atomic import check_writable
from schedcore.process.commands import NumberRange, gathered
from schedcore.process.serving import LOOPBACK

_VERBS = ("filter", "prioritize", "preempt", "bind")
_WAYS = ("command", "url", "image")
SECONDS = NumberRange(0, 86400, min_open=True)


def _words(text: str) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(text))
    except ValueError as error:
        raise click.BadParameter(str(error).lower()) from None


def _command(text: str) -> tuple[str, ...]:
    words = _words(text)
    if not (words and shutil.which(words[0])):
        raise click.BadParameter(f"there is no program {words[0]!r} to run" if words else "it is empty")
    return words


def _url(text: str) -> str:
    url = URL(text)
    if url.scheme not in ("http", "https") or not url.host or url.query_string or url.fragment:
        raise click.BadParameter(f"{text!r} is not a URL such as http://127.0.0.1:8897/k8s")
    return text


def _require_free(port: int) -> None:
    """Whatever listens there already would be judged in the place of the subject."""
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError as error:
        if error.errno == errno.EADDRINUSE:  # A port that is closed to us may be open to a container.
            raise InputError(
                f"the extender's port {port} is in use; stop what listens there, or test that with --extender-url"
            ) from None


def _extender(
    command: tuple[str, ...] | None,
    url: str | None,
    image: str | None,
    arguments: tuple[str, ...] | None,
    port: int | None,
    kubeconfig: Path,
    form: Literal["nodes", "names", "both"],
    seconds: float,
    **verbs: str | None,
) -> ExtenderSettings | None:
    context = click.get_current_context()
    flags = {option.name: option.opts[0] for option in context.command.params}
    given = [name for name in _FIELDS if context.get_parameter_source(name) is ParameterSource.COMMANDLINE]
    ways = [name for name in given if name in _WAYS]
    if not given:
        return None
    if len(ways) != 1:
        raise click.UsageError(f"{flags[given[0]]} needs exactly one of {', '.join(flags[way] for way in _WAYS)}")
    for name, allowed in {"arguments": ["image"], "kubeconfig": ["url"], "port": ["command", "image"]}.items():
        if name in given and ways[0] not in allowed:
            raise click.UsageError(f"{flags[name]} has no meaning with {flags[ways[0]]}")
    if image is not None:
        if not image:
            raise InputError("--extender-image is empty")
        require_testcontainers()
        exposed = exposed_port(image)
        port = port or (0 if any("{port}" in word for word in arguments or ()) else exposed)
    if port and not (image and is_desktop()):
        _require_free(port)
    if url:
        check_writable(kubeconfig)
        check_replaceable(kubeconfig)
    verbs["filter"] = verbs["filter"] or ("predicates" if url and URL(url).path.strip("/") else "k8s/predicates")
    dialect = Dialect({verb: path.strip("/") for verb in _VERBS if (path := verbs[verb])}, form, seconds)
    words = command or arguments or ()
    return ExtenderSettings(dialect, words, image or "", url or "", port or 0, str(kubeconfig.absolute()))


_OPTIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "command": (
        "--extender-command",
        {"type": _command, "metavar": "CMD", "help": "Test this extender. {kubeconfig} and {port} are filled in."},
    ),
    "url": ("--extender-url", {"type": _url, "metavar": "URL", "help": "Test the extender that runs at this URL."}),
    "image": ("--extender-image", {"metavar": "IMAGE", "help": "Test the extender in this container image."}),
    "arguments": (
        "--extender-args",
        {"type": _words, "metavar": "ARGS", "help": "The image's arguments. {kubeconfig} and {port} are filled in."},
    ),
    "port": (
        "--extender-port",
        {"type": click.IntRange(1, 65535), "metavar": "N", "help": "The extender's port, if it cannot take {port}."},
    ),
    "kubeconfig": (
        "--extender-kubeconfig",
        {
            "type": click.Path(path_type=Path, dir_okay=False),
            "default": "conformance.kubeconfig",
            "help": "Written during the run, for the extender at a URL.",
        },
    ),
    "filter": ("--filter-verb", {"metavar": "PATH", "help": "Below the extender's URL.  [default: k8s/predicates]"}),
    **{
        verb: (f"--{verb}-verb", {"metavar": "PATH", "help": f"The path of its {verb} verb, if it has one."})
        for verb in _VERBS[1:]
    },
    "form": (
        "--extender-form",
        {
            "type": click.Choice(["nodes", "names", "both"]),
            "default": "both",
            "help": "Whether it takes whole nodes, names or both.",
        },
    ),
    "seconds": (
        "--extender-timeout",
        {"type": SECONDS, "default": 5, "metavar": "SECONDS", "help": "How long the extender may take to answer."},
    ),
}
_FIELDS = list(_OPTIONS)

extender = gathered(
    "extender", _extender, _FIELDS, *(click.option(flag, name, **rest) for name, (flag, rest) in _OPTIONS.items())
)
descheduler = click.option(
    "--descheduler-command",
    "descheduler",
    type=_command,
    metavar="CMD",
    help="Test this descheduler. {kubeconfig}, {threshold} and {port} are filled in.",
)
estimator = click.option(
    "--estimator-command",
    "estimator",
    type=_command,
    metavar="CMD",
    help="Test this estimator. {kubeconfig}, {cluster} and {port} are filled in.",
)
