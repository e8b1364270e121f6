"""Create, update and patch: from a body to the object that the registry is given."""

from fakecluster.api import bodies, options, patches, presentation
from fakecluster.api.registry import Registry
from fakecluster.api.request import Reply, Request
from schedcore.model.objects import Obj


def create(registry: Registry, request: Request) -> Reply:
    options.check_write(request)
    return _write(registry, request, _decoded(request), None)


def update(registry: Registry, request: Request) -> Reply:
    options.check_write(request)
    obj = _decoded(request)
    if request.served.kind.creates_on_update and not request.subresource and not registry.find(request):
        obj["metadata"].pop("resourceVersion", None)
        return _write(registry, request, obj, None)
    return _write(registry, request, obj, request.served.load(registry.get(request)))


def patch(registry: Registry, request: Request) -> Reply:
    served = request.served
    patches.check_form(request)
    options.check_write(request)
    old = served.load(registry.get(request))
    obj = _decoded(request, patches.patched(request, served.resource.typed(old), served.schema))
    return _write(registry, request, obj, old)


def _decoded(request: Request, raw: Obj | None = None) -> Obj:
    obj = bodies.resource_object(request, raw)
    request.served.kind.default(obj)
    return obj


def _write(registry: Registry, request: Request, obj: Obj, old: Obj | None) -> Reply:
    if old is None:
        return presentation.reply(request, 201, registry.create(request, obj), registry.now)
    return presentation.reply(request, 200, registry.update(request, obj, old), registry.now)
