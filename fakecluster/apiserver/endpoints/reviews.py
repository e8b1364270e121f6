"""Token and access reviews, which are answered and not stored. Authorization allows everything."""

from fakecluster.apiserver.auth.tokens import Tokens
from fakecluster.apiserver.codec import decoding
from fakecluster.apiserver.endpoints import options
from fakecluster.apiserver.kinds.strategy import not_modelled
from fakecluster.apiserver.registry.generic import Registry
from fakecluster.apiserver.request import Response, RoutedRequest
from schedcore.model.objects import Obj

RESOURCES = (
    "selfsubjectreviews.authentication.k8s.io",
    "tokenreviews.authentication.k8s.io",
    "localsubjectaccessreviews.authorization.k8s.io",
    "selfsubjectaccessreviews.authorization.k8s.io",
    "selfsubjectrulesreviews.authorization.k8s.io",
    "subjectaccessreviews.authorization.k8s.io",
)
_EVERYTHING = {
    "resourceRules": [{"verbs": ["*"], "apiGroups": ["*"], "resources": ["*"]}],
    "nonResourceRules": [{"verbs": ["*"], "nonResourceURLs": ["*"]}],
    "incomplete": False,
}


async def review(tokens: Tokens, registry: Registry, request: RoutedRequest) -> Response:
    options.check_write(request)
    obj = decoding.resource_object(request)
    return request.respond(201, request.served.resource.typed(obj | {"status": _verdict(request, obj, tokens)}))


def _verdict(request: RoutedRequest, obj: Obj, tokens: Tokens) -> Obj:
    match request.served.resource.kind:
        case "SelfSubjectReview":
            return {"userInfo": request.raw.user.to_object()}
        case "SelfSubjectRulesReview":
            return _EVERYTHING
        case "TokenReview" if user := tokens.authenticate(obj["spec"].get("token", "")):
            return {"authenticated": True, "user": user.to_object()}
        case "TokenReview":
            return {"user": {}, "error": "invalid bearer token"}
        case "SubjectAccessReview" | "LocalSubjectAccessReview":
            request.warnings.append(not_modelled("RBAC", "everybody may do everything"))
    return {"allowed": True}
