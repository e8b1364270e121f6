"""The defaults that decide what a pod holds. As `pkg/apis/core/v1/defaults.go`."""

from schedcore.admission import totals
from schedcore.model.objects import Obj


def default_pod_spec(spec: Obj) -> None:
    """What a Pod gets and a template does not: its limits as requests, and on the host's network, host ports."""
    for container in (*spec.get("initContainers", ()), *(spec.get("containers") or ())):
        resources = container.get("resources", {})
        if limits := resources.get("limits"):
            resources["requests"] = limits | resources.get("requests", {})
        for port in container.get("ports", ()) if spec.get("hostNetwork") else ():
            if port["containerPort"] and not port.get("hostPort"):
                port["hostPort"] = port["containerPort"]
    if "resources" in spec:
        default_pod_resources(spec)


def default_pod_resources(spec: Obj) -> None:
    """Complete `spec.resources` from the containers, and then its requests from its limits."""
    resources = spec.get("resources", {})
    requests, limits = resources.get("requests", {}), resources.get("limits", {})
    if not requests and not limits:
        return
    summed = totals.of_containers(spec, "limits")
    huge_pages = {name: summed[name] for name in summed if name.startswith(totals.HUGE_PAGES) and name not in requests}
    if not (limits := huge_pages | limits):
        return
    summed = totals.of_containers(spec, "requests")
    implied = {name: limit for name, limit in limits.items() if totals.is_pod_level(name)}
    implied |= {name: summed[name] for name in totals.COMPUTE if name in summed}
    resources["limits"] = limits
    if implied:
        resources["requests"] = implied | requests


def default_limit_range_item(item: Obj) -> None:
    """A container's default limit is the maximum, and its default request that limit or else the minimum."""
    if item["type"] == "Container":
        limits = item.get("max", {}) | item.get("default", {})
        requests = item.get("min", {}) | limits | item.get("defaultRequest", {})
        item.update((name, amounts) for name, amounts in (("default", limits), ("defaultRequest", requests)) if amounts)
