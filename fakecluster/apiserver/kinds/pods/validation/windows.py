"""What depends on the operating system: `spec.os`, Windows options and host processes."""

import re
from collections.abc import Iterator

from fakecluster.apiserver.kinds.pods import podspec
from fakecluster.validation import names
from fakecluster.validation.field import Field
from schedcore.model.objects import dig

_NOT_IN_POD_CONTEXT = (
    *("appArmorProfile", "seLinuxOptions", "seccompProfile", "fsGroup", "fsGroupChangePolicy", "sysctls"),
    *("runAsUser", "runAsGroup", "supplementalGroups", "supplementalGroupsPolicy", "seLinuxChangePolicy"),
)
_NOT_IN_CONTAINER_CONTEXT = (
    *("appArmorProfile", "seLinuxOptions", "seccompProfile", "capabilities", "readOnlyRootFilesystem", "privileged"),
    *("allowPrivilegeEscalation", "procMount", "runAsUser", "runAsGroup"),
)
_NETBIOS = re.compile(r'[^\\/:*?"<>|.][^\\/:*?"<>|]{0,14}')
_DNS_LABEL = "[a-zA-Z0-9](?:[a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?"
_DNS = re.compile(rf"{_DNS_LABEL}(?:\.{_DNS_LABEL})*")
_NOT_IN_USER = '"/\\:;|=,+*?<>@[]'
_LARGEST_CREDENTIAL_KIB = 64


def validate_os(spec: Field) -> None:
    name = spec["os"]["name"]
    pod_context = spec["securityContext"]
    contexts = [container["securityContext"] for container in podspec.container_fields(spec)]
    if name.value == "linux":
        for context in (pod_context, *contexts):
            if context["windowsOptions"].is_set:
                context["windowsOptions"].forbidden("windows options cannot be set for a linux pod")
    elif name.value == "windows":
        fields = [spec[name] for name in ("hostUsers", "hostPID", "hostIPC", "shareProcessNamespace")]
        fields += [pod_context[name] for name in _NOT_IN_POD_CONTEXT]
        fields += [context[name] for context in contexts for name in _NOT_IN_CONTAINER_CONTEXT]
        for field in fields:
            if field.is_set:
                field.forbidden("cannot be set for a windows pod")
    elif name.require():
        spec["os"].unsupported(("linux", "windows"), name.value)


def validate_options(options: Field) -> None:
    if (name := options["gmsaCredentialSpecName"]).is_set:
        name.matches(names.subdomain)
    credential = options["gmsaCredentialSpec"]
    if credential.value == "":
        credential.invalid("gmsaCredentialSpec cannot be an empty string")
    elif credential and len(credential.value.encode()) > _LARGEST_CREDENTIAL_KIB * 1024:
        credential.invalid(f"gmsaCredentialSpec size must be under {_LARGEST_CREDENTIAL_KIB} KiB")
    if (user := options["runAsUserName"]).is_set:
        user.matches(_account_name)


def validate_host_processes(spec: Field) -> None:
    of_pod = dig(spec.value, "securityContext", "windowsOptions", "hostProcess")
    are_host_processes = []
    for container in podspec.container_fields(spec):
        own = dig(container.value, "securityContext", "windowsOptions", "hostProcess")
        if None not in (own, of_pod) and own != of_pod:
            rule = "pod hostProcess value must be identical if both are specified"
            container["securityContext"]["windowsOptions"]["hostProcess"].invalid(f"{rule}, was {str(of_pod).lower()}")
        are_host_processes.append(of_pod if own is None else own)
    if not any(are_host_processes):
        return
    if not all(are_host_processes):
        spec.invalid(
            "If pod contains any hostProcess containers then all containers must be HostProcess containers", ""
        )
    if not spec["hostNetwork"]:
        spec["hostNetwork"].invalid("hostNetwork must be true if pod contains any hostProcess containers", False)


def _account_name(text: str) -> Iterator[str]:
    """`user`, or `domain\\user`."""
    if not text:
        yield "runAsUserName cannot be an empty string"
    elif re.search(r"[\x00-\x1f\x7f]", text):
        yield "runAsUserName cannot contain control characters"
    elif text.count("\\") > 1:
        yield "runAsUserName cannot contain more than one backslash"
    else:
        domain, separator, user = text.rpartition("\\")
        if len(domain) >= 256:
            yield "runAsUserName's Domain length must be under 256 characters"
        if separator and not _NETBIOS.fullmatch(domain) and not _DNS.fullmatch(domain):
            yield "runAsUserName's Domain doesn't match the NetBios nor the DNS format"
        yield from _user_name(user)


def _user_name(user: str) -> Iterator[str]:
    if not user:
        yield "runAsUserName's User cannot be empty"
    elif len(user) > 104:
        yield "runAsUserName's User length must not be longer than 104 characters"
    if user and not user.strip(". "):
        yield "runAsUserName's User cannot contain only periods or spaces"
    if any(character in user for character in _NOT_IN_USER):
        yield f"runAsUserName's User cannot contain the following characters: {_NOT_IN_USER}"
