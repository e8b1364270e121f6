"""The checks of the baseline level. As `k8s.io/pod-security-admission/policy`."""

from collections.abc import Collection

from fakecluster.apiserver.admission.pod_security.subject import (
    Check,
    Subject,
    Violation,
    containers,
    listed,
    plural,
    quoted,
    use,
)
from fakecluster.apiserver.kinds.pods.podspec import PROBES
from fakecluster.validation.field import show
from schedcore.model.objects import dig
from schedcore.model.pods import containers_in

_PROFILE_TYPES = ("RuntimeDefault", "Localhost")
_APP_ARMOR = "container.apparmor.security.beta.kubernetes.io/"
_POD_SECCOMP, _CONTAINER_SECCOMP = (
    "seccomp.security.alpha.kubernetes.io/pod",
    "container.seccomp.security.alpha.kubernetes.io/",
)
_CAPABILITIES = (
    *("AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD", "NET_BIND_SERVICE"),
    *("SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"),
)
_SE_LINUX_TYPES = {"": 0, "container_t": 0, "container_init_t": 0, "container_kvm_t": 0, "container_engine_t": 31}
"""The minor version from which each is allowed, as for the sysctls."""
_SYSCTLS = {
    "kernel.shm_rmid_forced": 0,
    **{
        f"net.ipv4.{name}": since
        for since, names in {
            0: ("ip_local_port_range", "ip_unprivileged_port_start", "ping_group_range", "tcp_syncookies"),
            27: ("ip_local_reserved_ports",),
            29: ("tcp_fin_timeout", "tcp_keepalive_intvl", "tcp_keepalive_probes", "tcp_keepalive_time"),
            32: ("tcp_rmem", "tcp_wmem"),
        }.items()
        for name in names
    },
}
_HANDLERS = (*((probe,) for probe in PROBES), ("lifecycle", "postStart"), ("lifecycle", "preStop"))


def app_armor(pod: Subject) -> Violation | None:
    who, types = pod.setters(lambda kind: kind not in _PROFILE_TYPES, "appArmorProfile", "type")
    annotated = _bad_profiles(
        pod, [key for key in pod.annotations if key.startswith(_APP_ARMOR)], "", "runtime/default"
    )
    if not (values := [*sorted(set(types)), *annotated]):
        return None
    who = " and ".join(filter(None, (who, plural("annotation", len(annotated)) if annotated else "")))
    reason = plural("forbidden AppArmor profile", len(values))
    return Violation(reason, f"{who} must not set AppArmor profile type to {quoted(values)}")


def capabilities(pod: Subject) -> Violation | None:
    detail = added_capabilities(pod, _CAPABILITIES)
    return Violation("non-default capabilities", detail) if detail else None


def added_capabilities(pod: Subject, allowed: Collection[str]) -> str:
    who, lists = pod.setters(lambda added: set(added).difference(allowed), "capabilities", "add")
    names = sorted(set().union(*lists).difference(allowed))
    return who and f"{who} must not include {quoted(names)} in securityContext.capabilities.add"


def host_namespaces(pod: Subject) -> Violation | None:
    shared = [f"{name}=true" for name in ("hostNetwork", "hostPID", "hostIPC") if pod.spec.get(name)]
    return Violation("host namespaces", ", ".join(shared)) if shared else None


def host_paths(pod: Subject) -> Violation | None:
    names = [volume["name"] for volume in pod.spec.get("volumes", ()) if "hostPath" in volume]
    return Violation("hostPath volumes", listed("volume", names)) if names else None


def host_ports(pod: Subject) -> Violation | None:
    found = [
        (container["name"], str(port["hostPort"]))
        for container in containers_in(pod.spec)
        for port in container.get("ports", ())
        if port.get("hostPort")
    ]
    if not found:
        return None
    names, ports = dict(found), sorted({port for _, port in found})
    return Violation(
        "hostPort", f"{containers(names)} {use(len(names))} {plural('hostPort', len(ports))} {', '.join(ports)}"
    )


def probe_hosts(pod: Subject) -> Violation | None:
    found = [
        (container["name"], host)
        for container in containers_in(pod.spec)
        for handler in _HANDLERS
        for action in ("httpGet", "tcpSocket")
        if (host := dig(container, *handler, action, "host"))
    ]
    if not found or pod.minor < 34:
        return None
    reason, names = "probe or lifecycle host", sorted(dict(found))
    return Violation(
        reason, f"{containers(names)} {use(len(names))} {listed(reason, sorted({host for _, host in found}))}"
    )


def privileged(pod: Subject) -> Violation | None:
    who, _ = pod.setters(bool, "privileged")
    return Violation("privileged", f"{who} must not set securityContext.privileged=true") if who else None


def proc_mount(pod: Subject) -> Violation | None:
    who, types = pod.setters(lambda kind: kind != "Default", "procMount")
    detail = f"{who} must not set securityContext.procMount to {quoted(sorted(set(types)))}"
    return Violation("procMount", detail) if who else None


def se_linux(pod: Subject) -> Violation | None:
    allowed = [kind for kind, since in _SE_LINUX_TYPES.items() if since <= pod.minor]
    who, bad = pod.setters(
        lambda options: options.get("type", "") not in allowed or options.get("user") or options.get("role"),
        "seLinuxOptions",
    )
    types = sorted({options.get("type", "") for options in bad}.difference(allowed))
    parts = [listed("type", types)] if types else []
    parts += [f"{name} may not be set" for name in ("user", "role") if any(options.get(name) for options in bad)]
    detail = f"{who} set forbidden securityContext.seLinuxOptions: {'; '.join(parts)}"
    return Violation("seLinuxOptions", detail) if who else None


def seccomp(pod: Subject) -> Violation | None:
    if pod.minor < 19:
        keys = [_POD_SECCOMP, *(_CONTAINER_SECCOMP + each["name"] for each in containers_in(pod.spec))]
        bad = _bad_profiles(pod, keys, "runtime/default", "docker/default")
        return (
            Violation("seccompProfile", f"forbidden {plural('annotation', len(bad))} {', '.join(bad)}") if bad else None
        )
    who, types = pod.setters(lambda kind: kind not in _PROFILE_TYPES, "seccompProfile", "type")
    detail = f"{who} must not set securityContext.seccompProfile.type to {quoted(sorted(set(types)))}"
    return Violation("seccompProfile", detail) if who else None


def sysctls(pod: Subject) -> Violation | None:
    allowed = [name for name, since in _SYSCTLS.items() if since <= pod.minor]
    names = [each["name"] for each in pod.own("sysctls") or () if each["name"] not in allowed]
    return Violation("forbidden sysctls", ", ".join(names)) if names else None


def host_process(pod: Subject) -> Violation | None:
    who, _ = pod.setters(bool, "windowsOptions", "hostProcess")
    detail = f"{who} must not set securityContext.windowsOptions.hostProcess=true"
    return Violation("hostProcess", detail) if who else None


def _bad_profiles(pod: Subject, keys: list[str], *allowed: str) -> list[str]:
    profiles = ((key, pod.annotations[key]) for key in keys if key in pod.annotations)
    return sorted(
        f"{key}={show(name)}" for key, name in profiles if name not in allowed and not name.startswith("localhost/")
    )


CHECKS: tuple[Check, ...] = (
    app_armor,
    capabilities,
    host_namespaces,
    host_paths,
    host_ports,
    probe_hosts,
    privileged,
    proc_mount,
    se_linux,
    seccomp,
    sysctls,
    host_process,
)
"""In the order of the message."""
