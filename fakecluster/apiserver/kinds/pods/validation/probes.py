"""Probes and lifecycle hooks."""

from fakecluster.apiserver.kinds.pods import podspec
from fakecluster.apiserver.kinds.pods.validation.common import Rules, check_one_of
from fakecluster.validation import names
from fakecluster.validation.field import Field

_COUNTS = ("initialDelaySeconds", "timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold")
_header_name = names.grammar(
    "[-A-Za-z0-9]+", None, "a valid HTTP header must consist of alphanumeric characters or '-'", "X-Header-Name"
)


def validate_probes_and_hooks(container: Field, grace_seconds: int) -> None:
    if "lifecycle" in container.value:
        actions = {**_ACTIONS, "sleep": lambda sleep: _validate_sleep(sleep, grace_seconds)}
        for name in container.value["lifecycle"]:
            _validate_handler(container["lifecycle"][name], actions)
    for name in podspec.PROBES:
        if name in container.value:
            _validate_probe(container[name], is_readiness=name == "readinessProbe")


def _validate_port(action: Field) -> None:
    port = action["port"]
    if isinstance(port.value, str):
        port.matches(names.port_name)
    else:
        port.between(1, 65535)


def _validate_http(action: Field) -> None:
    _validate_port(action)
    action["scheme"].one_of(("HTTP", "HTTPS"))
    for header in action["httpHeaders"].value or ():
        action["httpHeaders"].with_value(header["name"]).matches(_header_name)


def _validate_sleep(sleep: Field, grace_seconds: int) -> None:
    if not 0 <= (seconds := sleep.value["seconds"]) <= grace_seconds:
        sleep.invalid(f"must be non-negative and less than terminationGracePeriodSeconds ({grace_seconds})", seconds)


_ACTIONS: Rules = {
    "exec": lambda action: action["command"].require(),
    "httpGet": _validate_http,
    "tcpSocket": _validate_port,
    "grpc": _validate_port,
}


def _validate_handler(handler: Field, actions: Rules) -> None:
    if not check_one_of(handler, actions, "may not specify more than 1 handler type"):
        handler.missing("must specify a handler type")


def _validate_probe(probe: Field, is_readiness: bool) -> None:
    _validate_handler(probe, _ACTIONS)
    for name in _COUNTS:
        probe[name].at_least(0)
    grace = probe["terminationGracePeriodSeconds"]
    grace.at_least(1, "must be greater than 0")
    if is_readiness and grace.is_set:
        grace.invalid("must not be set for readinessProbes")
    if not is_readiness and probe["successThreshold"].value != 1:
        probe["successThreshold"].invalid("must be 1")
