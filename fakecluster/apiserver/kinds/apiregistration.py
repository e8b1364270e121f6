"""APIServices, which would hand a group version to another server.

As `k8s.io/kube-aggregator/pkg/registry/apiservice`.
"""

from fakecluster.apiserver.attributes import Attributes
from fakecluster.apiserver.kinds.admissionregistration.webhooks import validate_service_port
from fakecluster.apiserver.kinds.unmodelled import Unmodelled
from fakecluster.validation import names
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj

_LOCAL = {"type": "Available", "status": "True", "reason": "Local", "message": "Local APIServices are always available"}


class APIService(Unmodelled):
    name_rule = staticmethod(names.path_segment)
    requires_resource_version = True

    def default(self, obj: Obj) -> None:
        if "service" in obj["spec"]:
            obj["spec"]["service"].setdefault("port", 443)

    def prepare_for_create(self, obj: Obj, attributes: Attributes) -> None:
        if "service" not in obj["spec"]:
            obj["status"] = {"conditions": [_LOCAL | {"lastTransitionTime": attributes.now}]}

    def validate(self, obj: Field) -> None:
        spec, name = obj["spec"], obj["metadata"]["name"]
        expected = f"{spec['version'].value or ''}.{spec['group'].value or ''}"
        if name and name.value != expected and names.allows(names.path_segment, name.value):
            name.invalid(f'must be `spec.version+"."+spec.group`: "{expected}"')
        if spec["group"]:
            spec["group"].matches(names.subdomain)
        elif spec["version"].value != "v1":
            spec["group"].missing("only v1 may have an empty group and it better be legacy kube")
        spec["version"].matches(names.letter_label)
        for priority, limit in (("groupPriorityMinimum", 20000), ("versionPriority", 1000)):
            if not 0 < spec[priority].value <= limit:
                spec[priority].invalid(f"must be positive and less than {limit}")
        _validate_target(spec)


def _validate_target(spec: Field) -> None:
    service, bundle, insecure = spec["service"], spec["caBundle"], spec["insecureSkipTLSVerify"]
    if service:
        service["namespace"].require()
        service["name"].require()
        validate_service_port(service["port"])
        if insecure and bundle:
            insecure.invalid("may not be true if caBundle is present")
        return
    if bundle:
        bundle.invalid("local APIs may not have a caBundle", f"{len(bundle.value.rstrip('=')) * 3 // 4} bytes")
    if insecure:
        insecure.invalid("local APIs may not have insecureSkipTLSVerify")
