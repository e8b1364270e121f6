"""The resources that are answered and not stored. There is one user, who may do everything."""

import hmac

from fakecluster.apiserver.codec import decoding
from fakecluster.apiserver.endpoints import options
from fakecluster.apiserver.kinds.strategy import USER, not_modelled
from fakecluster.apiserver.request import Response, RoutedRequest
from schedcore.model.objects import Obj

_EVERYTHING = {
    "resourceRules": [{"verbs": ["*"], "apiGroups": ["*"], "resources": ["*"]}],
    "nonResourceRules": [{"verbs": ["*"], "nonResourceURLs": ["*"]}],
    "incomplete": False,
}


def review(request: RoutedRequest, token: str) -> Response:
    options.check_write(request)
    obj = decoding.resource_object(request)
    return request.reply(201, request.served.resource.typed(obj | {"status": _verdict(request, obj, token)}))


def _verdict(request: RoutedRequest, obj: Obj, token: str) -> Obj:
    match request.served.resource.kind:
        case "SelfSubjectReview":
            return {"userInfo": USER}
        case "SelfSubjectRulesReview":
            return _EVERYTHING
        case "TokenReview" if hmac.compare_digest(obj["spec"].get("token", "").encode(), token.encode()):
            return {"authenticated": True, "user": USER}
        case "TokenReview":
            return {"user": {}, "error": "invalid bearer token"}
        case "SubjectAccessReview" | "LocalSubjectAccessReview":
            request.warnings.append(not_modelled("RBAC", "everybody may do everything"))
    return {"allowed": True}
