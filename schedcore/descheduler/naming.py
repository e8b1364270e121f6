"""Where a member's estimator is."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from schedcore.model.objects import Key, Obj


@dataclass(frozen=True)
class Naming:
    """Karmada's: the Service `<prefix>-<cluster>`, unless the cluster has a fixed address."""

    fixed: Mapping[str, str] = field(default_factory=dict)
    prefix: str = "karmada-scheduler-estimator"
    namespace: str = "karmada-system"
    port: int = 10352

    def service(self, cluster: str) -> Key:
        return Key(self.namespace, f"{self.prefix}-{cluster}")

    def addresses(self, cluster: str, service: Obj | None) -> list[str]:
        """Raises ValueError. A Service that the hub lacks is taken to be in the cluster that hosts the hub."""
        key = self.service(cluster)
        if service is None:
            return [f"{key.name}.{key.namespace}.{domain}:{self.port}" for domain in ("svc.cluster.local", "svc")]
        spec = service["spec"]
        if spec.get("type") != "ExternalName":
            raise ValueError(f"the Service {key} is of type {spec.get('type')}, and not ExternalName")
        target = next((each.get("targetPort") for each in spec.get("ports", ()) if each["port"] == self.port), None)
        if not isinstance(target, int):
            raise ValueError(f"the Service {key} has no port {self.port} with a number as its targetPort")
        return [f"{spec['externalName']}:{target}"]
