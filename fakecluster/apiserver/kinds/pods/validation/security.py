"""Security contexts, of a pod and of a container."""

import re

from fakecluster.apiserver.kinds.pods.validation import windows
from fakecluster.apiserver.kinds.pods.validation.common import (
    Rules,
    check_present,
    choice,
    descending_path,
    each,
    validate_id,
)
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj

_SYSCTL_WORD = "[a-z0-9]([-_a-z0-9]*[a-z0-9])?"
_SYSCTL = re.compile(rf"^({_SYSCTL_WORD}[\./])*{_SYSCTL_WORD}$")
_HOST_SYSCTLS = {
    "hostNetwork": re.compile(r"net\."),
    "hostIPC": re.compile(r"kernel\.(sem|shm(all|max|mni|_rmid_forced)?|msg(max|mnb|mni)?)$|fs\.mqueue\."),
}
_LONGEST_PATH = 4095


def validate_pod_security(spec: Field) -> None:
    context = spec["securityContext"]
    if context:
        check_present(context, _OF_POD)
        _validate_sysctls(context["sysctls"], spec.value)
    if spec.value.get("shareProcessNamespace") and spec.value.get("hostPID"):
        spec["shareProcessNamespace"].invalid("ShareProcessNamespace and HostPID cannot both be enabled")


def validate_container_security(context: Field, host_users: bool) -> None:
    check_present(context, _SHARED)
    mount = context["procMount"]
    mount.one_of(("Default", "Unmasked"))
    if mount.value == "Unmasked" and host_users:
        mount.invalid("`hostUsers` must be false to use `Unmasked`")
    if context["allowPrivilegeEscalation"].value is False:
        if context["privileged"]:
            context.invalid("cannot set `allowPrivilegeEscalation` to false and `privileged` to true")
        if "CAP_SYS_ADMIN" in (context["capabilities"]["add"].value or ()):
            context.invalid("cannot set `allowPrivilegeEscalation` to false and `capabilities.Add` CAP_SYS_ADMIN")


def _validate_seccomp(profile: Field) -> None:
    kind, path = profile["type"], profile["localhostProfile"]
    if kind.require("type is required when seccompProfile is set"):
        kind.one_of(("Localhost", "RuntimeDefault", "Unconfined"))
    if kind.value != "Localhost":
        if path.is_set:
            path.invalid("can only be set when seccomp type is Localhost", profile.value)
    elif path.is_set:
        path.matches(descending_path)
    else:
        path.missing("must be set when seccomp type is Localhost")


def validate_apparmor(profile: Field) -> None:
    kind, name = profile["type"], profile["localhostProfile"]
    if kind.value == "Localhost":
        if name and name.value != name.value.strip():
            name.invalid("must not be padded with whitespace")
        elif name.require("must be set when AppArmor type is Localhost") and len(name.value.encode()) > _LONGEST_PATH:
            name.too_long(_LONGEST_PATH)
    elif not kind:
        kind.missing("type is required when appArmorProfile is set")
    elif kind.one_of(("Localhost", "RuntimeDefault", "Unconfined")) and name.is_set:
        name.invalid("can only be set when AppArmor type is Localhost")


def _validate_sysctls(sysctls: Field, spec: Obj) -> None:
    seen: set[str] = set()
    for sysctl in sysctls:
        name = sysctl["name"]
        if not name.require():
            continue
        if len(name.value) > 253 or not _SYSCTL.fullmatch(name.value):
            name.invalid(f"must have at most 253 characters and match regex {_SYSCTL.pattern}")
        else:
            name.unique_in(seen)
        for switch, family in _HOST_SYSCTLS.items():
            if spec.get(switch) and family.match(name.value.replace("/", ".")):
                name.invalid(f"may not be specified when '{switch}' is true")


_SHARED: Rules = {
    "runAsUser": validate_id,
    "runAsGroup": validate_id,
    "seccompProfile": _validate_seccomp,
    "windowsOptions": windows.validate_options,
    "appArmorProfile": validate_apparmor,
}
_OF_POD: Rules = {
    "fsGroup": validate_id,
    **_SHARED,
    "supplementalGroups": each(validate_id),
    "fsGroupChangePolicy": choice("Always", "OnRootMismatch"),
    "supplementalGroupsPolicy": choice("Merge", "Strict"),
    "seLinuxChangePolicy": choice("Recursive"),
}
