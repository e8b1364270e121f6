"""Seccomp and AppArmor profiles in their older form, as annotations."""

from fakecluster.apiserver.kinds.pods import podspec
from fakecluster.apiserver.kinds.pods.validation.security import validate_apparmor
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj, annotations_of, dig
from schedcore.model.pods import containers_in

SECCOMP_OF_POD = "seccomp.security.alpha.kubernetes.io/pod"
SECCOMP = "container.seccomp.security.alpha.kubernetes.io/"
APPARMOR = "container.apparmor.security.beta.kubernetes.io/"
_TYPES = {"unconfined": "Unconfined", "runtime/default": "RuntimeDefault", "docker/default": "RuntimeDefault"}


def profile_of(annotation: str) -> Obj:
    """The profile field that is equivalent to an annotation. Empty if the annotation is malformed."""
    if annotation.startswith("localhost/"):
        return {"type": "Localhost", "localhostProfile": annotation.removeprefix("localhost/")}
    return {"type": _TYPES[annotation]} if annotation in _TYPES else {}


def adopt_apparmor_annotations(pod: Obj) -> None:
    """Give a new pod's containers the profiles that its annotations name."""
    spec, annotations = pod["spec"], annotations_of(pod)
    if not annotations or podspec.is_windows(spec):
        return
    for container in containers_in(spec):
        profile = Field(profile_of(annotations.get(APPARMOR + container["name"], "")))
        validate_apparmor(profile)
        if not profile.causes and profile.value != dig(spec, "securityContext", "appArmorProfile"):
            container.setdefault("securityContext", {}).setdefault("appArmorProfile", profile.value)
