"""A write to a waiting pod that changes nothing of substance."""

import uuid

from schedcore.kube.api import Api, ApiError
from schedcore.model.objects import Obj, key_of, uid_of
from schedcore.model.resources import PODS

ANNOTATION = "schedcore.dev/retry"


async def touch(api: Api, pod: Obj) -> None:
    """kube-scheduler then tries the pod again, and a bind that was planned earlier and is still under way fails.

    Raises ApiError, unless the pod is gone.
    """
    patch = {"metadata": {"uid": uid_of(pod), "annotations": {ANNOTATION: uuid.uuid4().hex[:12]}}}
    try:
        await api.patch(PODS, key_of(pod), patch)
    except ApiError as error:
        if error.code not in (404, 409, 422):  # The last two mean that another pod has the name now.
            raise
