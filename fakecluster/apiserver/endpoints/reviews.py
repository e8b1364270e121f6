"""Token and access reviews, which are answered and not stored. As `pkg/registry/authentication` and `authorization`."""

from fakecluster import errors
from fakecluster.apiserver.auth.authenticator import Authenticator
from fakecluster.apiserver.auth.rbac import AccessRequest, authorize, held_rules, not_found
from fakecluster.apiserver.auth.service_accounts import InvalidToken
from fakecluster.apiserver.auth.users import UserInfo
from fakecluster.apiserver.codec import decoding
from fakecluster.apiserver.endpoints import options, writes
from fakecluster.apiserver.kinds.authorization import validate_access_review
from fakecluster.apiserver.registry.generic import Registry
from fakecluster.apiserver.request import Response, RoutedRequest
from fakecluster.runtime.signing import ISSUER
from fakecluster.validation.field import Field
from schedcore.kube.lister import Lister
from schedcore.model.objects import Obj

RESOURCES = (
    "selfsubjectreviews.authentication.k8s.io",
    "tokenreviews.authentication.k8s.io",
    "localsubjectaccessreviews.authorization.k8s.io",
    "selfsubjectaccessreviews.authorization.k8s.io",
    "selfsubjectrulesreviews.authorization.k8s.io",
    "subjectaccessreviews.authorization.k8s.io",
)


async def review(authenticator: Authenticator, registry: Registry, request: RoutedRequest) -> Response:
    options.check_write(request)
    obj = writes.with_ownership(registry, request, decoding.resource_object(request), None)
    attributes = registry.attributes(request, "CREATE", obj)
    await registry.admission.mutate(attributes)
    obj, resource, user = attributes.obj, request.served.resource, attributes.user
    match resource.kind:
        case "SelfSubjectReview":
            answer = {"metadata": {"creationTimestamp": attributes.now}, "status": {"userInfo": user.to_object()}}
        case "SelfSubjectRulesReview":
            answer = {"metadata": {}, "spec": {}, "status": _rules(registry.lister, user, obj["spec"])}
        case "TokenReview":
            answer = obj | {"status": _identity(authenticator, obj["spec"])}
        case kind:
            validate_access_review(root := Field(obj), kind)
            if root.causes:
                raise errors.invalid_kind("", "", root.causes, resource.group)
            if kind != "SelfSubjectAccessReview":
                user = UserInfo(obj["spec"].get("user", ""), tuple(obj["spec"].get("groups", ())))
            answer = obj | {"status": _access(registry.lister, user, obj["spec"])}
    await registry.admission.validate(attributes)
    return request.respond(201, resource.typed(answer))


def _identity(authenticator: Authenticator, spec: Obj) -> Obj:
    if not spec.get("token"):
        raise errors.bad_request("token is required for TokenReview in authentication")
    try:
        user, audiences = authenticator.of_token(spec["token"], spec.get("audiences") or [ISSUER])
    except InvalidToken as error:
        return {"user": {}, "error": errors.aggregate(["invalid bearer token", *error.args])}
    return {"authenticated": True, "user": user.to_object(), "audiences": audiences}


def _access(cluster: Lister, user: UserInfo, spec: Obj) -> Obj:
    if "resourceAttributes" in spec:
        asked = spec["resourceAttributes"]
        access = AccessRequest(**{name: asked.get(name, "") for name in AccessRequest._fields if name != "path"})
    else:
        asked = spec["nonResourceAttributes"]
        access = AccessRequest(asked.get("verb", ""), path=asked.get("path", ""))
    allowed, reason = authorize(cluster, user, access)
    return {"allowed": allowed, **({"reason": reason} if reason else {})}


def _rules(cluster: Lister, user: UserInfo, spec: Obj) -> Obj:
    if not spec.get("namespace"):
        raise errors.bad_request("no namespace on request")
    rules, unresolved = held_rules(cluster, user, spec["namespace"])
    return {
        "resourceRules": [rule for rule in rules if rule.get("resources")],
        "nonResourceRules": [rule for rule in rules if rule.get("nonResourceURLs")],
        "incomplete": False,
        **({"evaluationError": not_found(unresolved)} if unresolved else {}),
    }
