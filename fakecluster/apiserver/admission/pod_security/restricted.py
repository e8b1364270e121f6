"""The checks of the restricted level. As `k8s.io/pod-security-admission/policy`."""

from typing import NamedTuple

from fakecluster.apiserver.admission.pod_security import baseline
from fakecluster.apiserver.admission.pod_security.subject import Check, Subject, Violation, containers, listed, use
from fakecluster.apiserver.kinds.pods.podspec import is_windows

_VOLUME_TYPES = frozenset(
    (
        "configMap",
        "csi",
        "downwardAPI",
        "emptyDir",
        "ephemeral",
        "image",
        "persistentVolumeClaim",
        "projected",
        "secret",
    )
)


def privilege_escalation(pod: Subject) -> Violation | None:
    names = [name for name, value in pod.settings("allowPrivilegeEscalation").items() if value is not False]
    detail = f"{containers(names)} must set securityContext.allowPrivilegeEscalation=false"
    return Violation("allowPrivilegeEscalation != false", detail) if names else None


def capabilities(pod: Subject) -> Violation | None:
    keeping = [name for name, dropped in pod.settings("capabilities", "drop").items() if "ALL" not in (dropped or ())]
    parts = [f'{containers(keeping)} must set securityContext.capabilities.drop=["ALL"]'] if keeping else []
    parts += filter(None, [baseline.added_capabilities(pod, ["NET_BIND_SERVICE"])])
    return Violation("unrestricted capabilities", "; ".join(parts)) if parts else None


def volume_types(pod: Subject) -> Violation | None:
    bad = [volume for volume in pod.spec.get("volumes", ()) if _VOLUME_TYPES.isdisjoint(volume)]
    if not bad:
        return None
    names = listed("volume", (volume["name"] for volume in bad))
    types = listed("restricted volume type", sorted({kind for volume in bad for kind in volume} - {"name"}))
    return Violation("restricted volume types", f"{names} {use(len(bad))} {types}")


def non_root(pod: Subject) -> Violation | None:
    reason, (who, _) = "runAsNonRoot != true", pod.setters(lambda value: not value, "runAsNonRoot")
    if who:
        return Violation(reason, f"{who} must not set securityContext.runAsNonRoot=false")
    who = _silent(pod, "runAsNonRoot")
    return Violation(reason, f"{who} must set securityContext.runAsNonRoot=true") if who else None


def root_user(pod: Subject) -> Violation | None:
    who, _ = pod.setters(lambda user: user == 0, "runAsUser")
    return Violation("runAsUser=0", f"{who} must not set runAsUser=0") if who else None


def seccomp(pod: Subject) -> Violation | None:
    who = _silent(pod, "seccompProfile")
    detail = f'{who} must set securityContext.seccompProfile.type to "RuntimeDefault" or "Localhost"'
    return baseline.seccomp(pod) or (Violation("seccompProfile", detail) if who else None)


def _silent(pod: Subject, setting: str) -> str:
    """The containers that neither have a setting nor inherit it."""
    names = [name for name, value in pod.settings(setting).items() if value is None]
    return f"pod or {containers(names)}" if names and pod.own(setting) is None else ""


class _Entry(NamedTuple):
    check: Check
    since: int
    """The minor version that added it."""
    replaces: Check | None = None
    is_for_linux: bool = False
    """Whether Windows pods are exempt, from 1.25 on."""


_ENTRIES = (
    _Entry(privilege_escalation, 8, is_for_linux=True),
    _Entry(capabilities, 22, baseline.capabilities, is_for_linux=True),
    _Entry(volume_types, 0, baseline.host_paths),
    _Entry(non_root, 0),
    _Entry(root_user, 23),
    _Entry(seccomp, 19, baseline.seccomp, is_for_linux=True),
)


def checks_for(pod: Subject) -> list[Check]:
    """With those of the baseline level, in the order of the message."""
    entries = [entry for entry in _ENTRIES if entry.since <= pod.minor]
    replaced, is_exempt = [entry.replaces for entry in entries], is_windows(pod.spec) and pod.minor >= 25
    own = [entry.check for entry in entries if not (entry.is_for_linux and is_exempt)]
    return [check for check in baseline.CHECKS if check not in replaced] + own
