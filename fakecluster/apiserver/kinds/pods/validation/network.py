"""Name resolution, and the host's namespaces."""

from fakecluster.apiserver.kinds.pods import podspec
from fakecluster.validation import addresses, names
from fakecluster.validation.field import Field

_SEARCH_LABEL = "_?[a-z0-9]([-_a-z0-9]*[a-z0-9])?"
_search_domain = names.grammar(
    rf"{_SEARCH_LABEL}(\.{_SEARCH_LABEL})*",
    253,
    "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '_', '-' or '.', "
    "and must start and end with an alphanumeric character",
    "example.com",
)


def validate_dns(spec: Field) -> None:
    config = spec["dnsConfig"]
    if spec.value["dnsPolicy"] == "None":
        if not config.is_set:
            config.missing("must provide `dnsConfig` when `dnsPolicy` is None")
        elif not config["nameservers"].require("must provide at least one DNS nameserver when `dnsPolicy` is None"):
            return
    if not config:
        return
    servers = config["nameservers"]
    if len(servers.value or ()) > 3:
        servers.invalid("must not have more than 3 nameservers")
    for server in servers:
        server.matches(addresses.loose_ip)
    _validate_searches(config["searches"])
    for option in config["options"]:
        if not option["name"]:
            option.missing("must not be empty")


def validate_host_aliases(aliases: Field) -> None:
    for alias in aliases:
        alias["ip"].matches(addresses.loose_ip)
        for hostname in alias["hostnames"]:
            hostname.matches(names.subdomain)


def validate_host_network(spec: Field) -> None:
    for container in spec["containers"]:
        for port in container["ports"]:
            if port["hostPort"] and port.value["hostPort"] != port.value["containerPort"]:
                port["hostPort"].invalid("must match `containerPort` when `hostNetwork` is true")


def validate_user_namespace(spec: Field) -> None:
    """For a pod with `hostUsers: false`."""
    for name, blamed in (("hostNetwork", "hostNetwork"), ("hostPID", "HostPID"), ("hostIPC", "HostIPC")):
        if spec[name]:
            spec[blamed].forbidden("when `hostUsers` is false")
    for container in podspec.container_fields(spec):
        if container["volumeDevices"]:
            container["volumeDevices"].forbidden("when `hostUsers` is false")


def _validate_searches(searches: Field) -> None:
    if len(searches.value or ()) > 32:
        searches.invalid("must not have more than 32 search paths")
    if len(" ".join(searches.value or ()).encode()) > 2048:
        searches.invalid("must not have more than 2048 characters (including spaces) in the search list")
    for search in searches:
        if search.value != ".":
            search.with_value(search.value.removesuffix(".")).matches(_search_domain)
