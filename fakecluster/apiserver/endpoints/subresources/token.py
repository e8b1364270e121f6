"""The TokenRequest API, `serviceaccounts/token`. As `pkg/registry/core/serviceaccount/storage`."""

from fakecluster import errors
from fakecluster.apiserver.auth.service_accounts import BINDABLE, new_claims
from fakecluster.apiserver.codec import decoding
from fakecluster.apiserver.endpoints import options
from fakecluster.apiserver.fieldmanager.manager import FieldManager
from fakecluster.apiserver.fieldmanager.merge_schema import MergeSchema
from fakecluster.apiserver.registry.generic import Registry
from fakecluster.apiserver.registry.preparation import SET_BY_SERVER
from fakecluster.apiserver.request import Response, RoutedRequest
from fakecluster.runtime.signing import ISSUER, Signer
from fakecluster.schema import builtin, tables
from fakecluster.validation.field import Field, show
from schedcore.kube.lister import Lister
from schedcore.model import pods
from schedcore.model.objects import Key, Obj, uid_of
from schedcore.model.resources import NODES, PODS, Resource
from schedcore.model.times import timestamp

_REQUEST = Resource("authentication.k8s.io/v1", "tokenrequests", "TokenRequest")


async def create(signer: Signer, registry: Registry, request: RoutedRequest) -> Response:
    options.check_write(request)
    attributes = registry.attributes(request, "CREATE", _decoded(registry, request))
    await registry.admission.mutate(attributes)
    obj, key, now = attributes.obj, request.key, int(registry.now())
    metadata, spec = obj["metadata"], obj["spec"]
    if metadata.get("name", key.name) != key.name:
        (name := Field(obj)["metadata"]["name"]).invalid("must match the service account name if specified")
        raise errors.invalid(_REQUEST, key.name, name.causes)
    account = registry.get(request).load()
    spec["audiences"] = spec.get("audiences") or [ISSUER]
    metadata |= {**key._asdict(), "uid": uid_of(account), "creationTimestamp": attributes.now}
    seconds = Field(obj)["spec"]["expirationSeconds"]
    seconds.at_least(600, "may not specify a duration less than 10 minutes")
    if seconds.value > 2**32:
        seconds.invalid("may not specify a duration larger than 2^32 seconds")
    if seconds.causes:
        raise errors.invalid(_REQUEST, "", seconds.causes)
    await registry.admission.validate(attributes)
    bound = _bound_objects(registry.lister, key, spec["boundObjectRef"]) if spec["boundObjectRef"] is not None else {}
    token = signer.sign(new_claims(account, bound, spec["audiences"], seconds.value, now))
    status = {"token": token, "expirationTimestamp": timestamp(now + seconds.value)}
    return request.respond(201, _REQUEST.typed(obj | {"status": status}))


def _decoded(registry: Registry, request: RoutedRequest) -> Obj:
    obj = decoding.other_object(request, _REQUEST.api_version, _REQUEST.kind)
    if obj["metadata"].get("namespace", request.key.namespace) != request.key.namespace:
        raise errors.bad_request(
            "the namespace of the provided object does not match the namespace sent on the request"
        )
    if obj["spec"].get("expirationSeconds") is None:
        obj["spec"]["expirationSeconds"] = 3600
    for name in SET_BY_SERVER:
        obj["metadata"].pop(name, None)
    schema = tables.schema_of(_REQUEST.api_version, _REQUEST.kind) or {}
    blank, now = builtin.conform({}, schema, []), timestamp(registry.now())
    manager = options.manager_of(request)
    FieldManager(MergeSchema.of_resource(schema), manager, _REQUEST.api_version, "token", [], now, blank).update(
        None, obj, True
    )
    return obj


def _bound_objects(cluster: Lister, account: Key, reference: Obj) -> dict[str, Obj]:
    """By the name of its claim: the object that the token is bound to, and the node of a pod."""
    (group, _, version), kind = reference.get("apiVersion", "").rpartition("/"), reference.get("kind", "")
    claim, name = kind.lower(), reference.get("name", "")
    resource = BINDABLE.get(claim)
    if group or resource is None or resource.kind != kind:
        raise errors.bad_request(f"cannot bind token to object of type {group}/{version}, Kind={kind}")
    obj = cluster.get(resource, Key(account.namespace if resource.namespaced else "", name))
    if obj is None:
        raise errors.not_found(resource, name)
    bound = {claim: obj}
    if resource == PODS:
        if obj["spec"].get("serviceAccountName") != account.name:
            why = "to pod running with different serviceaccount name."
            raise errors.bad_request(f"cannot bind token for serviceaccount {show(account.name)} {why}")
        if node := pods.node_of(obj):
            bound["node"] = cluster.get(NODES, Key("", node)) or {"metadata": {"name": node}}
    if reference.get("uid", uid_of(obj)) != uid_of(obj):
        why = f"the UID in the bound object reference ({reference['uid']}) does not match the UID in record"
        raise errors.conflict(
            resource._replace(plural=kind), name, f"{why}. The object might have been deleted and then recreated"
        )
    return bound
