"""How admission refuses a pod."""

from fakecluster import errors
from schedcore.kube.api import ApiError
from schedcore.model.objects import Obj, name_of
from schedcore.model.resources import PODS


def refuse_early(pod: Obj, why: str) -> ApiError:
    """From a mutating plugin. On a real server those run before a name is generated, and so quote its prefix."""
    name, prefix = name_of(pod), pod["metadata"].get("generateName", "")
    return errors.forbidden(PODS, prefix if prefix and name[:-5] == prefix[:58] else name or "Unknown", why)


def refuse(pod: Obj, why: str) -> ApiError:
    return errors.forbidden(PODS, name_of(pod), why)
