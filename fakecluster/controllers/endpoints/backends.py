"""Which pods stand behind a Service, and on which ports. As `k8s.io/endpointslice/util`."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from fakecluster.kubelet.addresses import addresses_of_pod
from fakecluster.runtime import lookups
from fakecluster.runtime.controller import Context, Controller, Watch
from schedcore.model import pods
from schedcore.model.indexes import Index
from schedcore.model.objects import Key, Obj, condition_of, has_condition, is_deleting, key_of, labels_of, uid_of
from schedcore.model.resources import PODS, SERVICES

HEADLESS = "service.kubernetes.io/headless"
TRIGGER_TIME = "endpoints.kubernetes.io/last-change-trigger-time"


class Port(NamedTuple):
    name: str
    number: int
    protocol: str
    app_protocol: str

    @classmethod
    def of(cls, port: Obj, number: int | None = None) -> "Port":
        number = number or port.get("port") or 0
        return cls(port.get("name") or "", number, port.get("protocol") or "TCP", port.get("appProtocol") or "")

    def to_object(self) -> Obj:
        fields = {"name": self.name, "port": self.number, "protocol": self.protocol, "appProtocol": self.app_protocol}
        return {name: value for name, value in fields.items() if value}


def follows_pods(service: Obj) -> bool:
    """Any other Service gets its endpoints from somebody else, or has none."""
    return bool(service["spec"].get("selector")) and service["spec"].get("type") != "ExternalName"


def labels_for(service: Obj) -> dict[str, str]:
    """The labels that a Service hands on to its Endpoints and EndpointSlices."""
    own = {name: value for name, value in labels_of(service).items() if name != HEADLESS}
    return own | ({HEADLESS: ""} if service["spec"].get("clusterIP") == "None" else {})


def families_of(service: Obj) -> list[str]:
    return service["spec"].get("ipFamilies") or ["IPv4"]


def family_of(address: str) -> str:
    return "IPv6" if ":" in address else "IPv4"


def addresses_of(pod: Obj) -> list[str]:
    """A pod that has finished has given its addresses up."""
    return [] if pods.is_finished(pod) else addresses_of_pod(pod)


def ports_of(service: Obj, pod: Obj) -> tuple[Port, ...]:
    """A port whose target is a name that the pod does not have is left out."""
    found = []
    for port in service["spec"].get("ports", ()):
        target = port["targetPort"]
        if number := _named_port(pod, target, port["protocol"]) if isinstance(target, str) else target:
            found.append(Port.of(port, number))
    return tuple(found)


def _named_port(pod: Obj, name: str, protocol: str) -> int | None:
    running = (*pod["spec"]["containers"], *filter(pods.is_sidecar, pod["spec"].get("initContainers", ())))
    offered = (port for container in running for port in container.get("ports", ()))
    return next((p["containerPort"] for p in offered if (p.get("name"), p["protocol"]) == (name, protocol)), None)


def description_of(service: Obj, pod: Obj) -> Obj:
    """The fields that an address of Endpoints and an endpoint of a slice have in common."""
    (namespace, name), spec = key_of(pod), pod["spec"]
    fields = {"hostname": spec.get("hostname") if spec.get("subdomain") == key_of(service).name else None}
    fields["nodeName"] = spec.get("nodeName")
    target = {"kind": "Pod", "namespace": namespace, "name": name, "uid": uid_of(pod)}
    return {field: value for field, value in fields.items() if value} | {"targetRef": target}


def _by_one_selected_label(service: Obj) -> list[str]:
    if not follows_pods(service):
        return []
    name, value = max(service["spec"]["selector"].items())
    return [f"{key_of(service).namespace}/{name}={value}"]


_SERVICES_BY_SELECTED_LABEL = Index(SERVICES, _by_one_selected_label)
_FOLLOWING_PODS = Index(SERVICES, lambda service: [key_of(service).namespace] if follows_pods(service) else [])


def _as_backend(pod: Obj | None) -> Any:
    """All that can change about a pod and matters to a Service, or None if it is no backend."""
    if pod is None or not (addresses := addresses_of(pod)):
        return None
    return uid_of(pod), addresses, labels_of(pod), is_deleting(pod), has_condition(pod, "Ready")


class ServiceController(Controller):
    """Follows Services and their pods. It reads all pods of a Service once, and then only hears of their changes."""

    keeps_only_caches = True

    def __init__(self, cluster: Context) -> None:
        super().__init__(cluster)
        self._trigger_times: dict[Key, str] = {}

    @abstractmethod
    def forget(self, service: Key) -> None:
        """Drop what is cached, so that the next step reads all pods again."""

    @abstractmethod
    def note(self, service: Obj, pod: Obj, is_present: bool) -> None:
        """Bring the cache up to date. A change to a pod is the old one's leaving, and then the new one's coming."""

    def watches(self) -> Iterable[Watch]:
        return Watch(SERVICES, self._on_service), Watch(PODS, self._on_pod, is_pure=True)

    def services_of(self, pod: Obj) -> Iterator[Obj]:
        namespace = key_of(pod).namespace
        for name, value in labels_of(pod).items():
            for service in self.lister.find(_SERVICES_BY_SELECTED_LABEL, f"{namespace}/{name}={value}"):
                if lookups.selects(service, pod):
                    yield service

    def take_trigger_time(self, service: Key) -> str | None:
        """The value of `TRIGGER_TIME`: when the Service was made, or a pod's readiness changed, since the last step."""
        return self._trigger_times.pop(service, None)

    def _on_service(self, old: Obj | None, new: Obj | None) -> list[Key]:
        self.forget(key := key_of(new or old or {}))
        if new and not old:
            self._trigger_times[key] = new["metadata"]["creationTimestamp"]
        return [key]

    def _on_pod(self, old: Obj | None, new: Obj | None) -> Iterator[Key]:
        if not self.lister.count(_FOLLOWING_PODS, key_of(new or old or {}).namespace):
            return
        before, after = _as_backend(old), _as_backend(new)
        if before == after:
            return
        for service in self.services_of(old) if old and before else ():
            self.note(service, old or {}, is_present=False)
            yield key_of(service)
        for service in self.services_of(new) if new and after else ():
            self.note(service, new or {}, is_present=True)
            moment = (condition_of(new or {}, "Ready") or {}).get("lastTransitionTime")
            if moment and (not before or before[-1] != after[-1]):
                self._trigger_times.setdefault(key_of(service), moment)
            yield key_of(service)
