"""Keeps new objects out of missing and terminating namespaces, and the system's namespaces alive.

As `k8s.io/apiserver/pkg/admission/plugin/namespace/lifecycle`.
"""

from fakecluster import errors
from fakecluster.apiserver.admission.plugin import Plugin, forbidden
from fakecluster.apiserver.attributes import Attributes, Operation
from fakecluster.apiserver.kinds.core.namespace import PERMANENT
from schedcore.model.objects import Key, is_deleting
from schedcore.model.resources import NAMESPACES, Resource


class NamespaceLifecycle(Plugin):
    name = "NamespaceLifecycle"

    def handles(self, resource: Resource, subresource: str, operation: Operation) -> bool:
        if resource.kind == "LocalSubjectAccessReview":  # Its answer must not tell which namespaces exist.
            return False
        return resource == NAMESPACES if operation == "DELETE" else operation == "CREATE" and resource.namespaced

    async def mutate(self, attributes: Attributes) -> None:
        if attributes.operation == "DELETE":
            if attributes.key.name in PERMANENT:
                raise forbidden(attributes, "this namespace may not be deleted")
            return
        name = attributes.key.namespace
        namespace = attributes.cluster.peek(NAMESPACES, Key("", name))
        if namespace is None:
            raise errors.not_found(NAMESPACES, name)
        if is_deleting(namespace):
            why = f"unable to create new content in namespace {name} because it is being terminated"
            cause = errors.Cause("metadata.namespace", "NamespaceTerminating", f"namespace {name} is being terminated")
            raise forbidden(attributes, why, cause)
