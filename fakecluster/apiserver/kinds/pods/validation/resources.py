"""Requests, limits and claims: of a container, of the whole pod, and as overhead."""

from collections.abc import Callable, Collection

from fakecluster.apiserver.kinds.pods import podspec
from fakecluster.apiserver.kinds.pods.validation.common import require_choice
from fakecluster.validation import names, resource_lists
from fakecluster.validation.field import Field, show
from schedcore.admission import totals
from schedcore.admission.totals import HUGE_PAGES
from schedcore.model import quantity


def _container_name(name: Field) -> None:
    name.matches(resource_lists.container_resource_name)


def _pod_name(name: Field) -> None:
    if name.matches(resource_lists.resource_name) and not totals.is_pod_level(name.value):
        name.unsupported(("cpu", HUGE_PAGES, "memory"))


def validate_resources(
    resources: Field, claims: Collection[str] = (), name_rule: Callable[[Field], None] = _container_name
) -> None:
    """`claims` has the names in `spec.resourceClaims`."""
    limits, requests = resources["limits"], resources["requests"]
    named = set()
    for name, amount in (*limits.entries(), *requests.entries()):
        named.add(name)
        name_rule(amount.with_value(name))
        resource_lists.validate_amount(name, amount)
        if name.startswith(HUGE_PAGES) and not _is_whole_pages(name, amount.value):
            amount.invalid(f"{amount.value} is not positive integer multiple of {name}")
    for name in requests.value or ():
        _validate_against_limit(name, requests, limits)
    if named.isdisjoint(totals.COMPUTE) and any(name.startswith(HUGE_PAGES) for name in named):
        resources.forbidden("HugePages require cpu or memory")
    if "claims" in resources.value:
        _validate_claim_uses(resources["claims"], claims)


def validate_overhead(overhead: Field) -> None:
    validate_resources(overhead.with_value({"limits": overhead.value}))


def validate_pod_resources(spec: Field, claims: Collection[str]) -> None:
    resources = spec["resources"]
    if podspec.is_windows(spec.value):
        resources.forbidden("may not be set for a windows pod")
        return
    if resources["claims"]:
        resources["claims"].forbidden("claims may not be set for Resources at pod-level")
    validate_resources(resources, claims, _pod_name)
    for side in ("requests", "limits"):
        for name, total in totals.of_containers(spec.value, side).items():
            own = resources[side].key(name)
            if own and (side == "requests" or name.startswith(HUGE_PAGES)) and _exceeds(total, own.value):
                own.invalid(f"must be greater than or equal to aggregate container {side} of {total}")
    ceilings = resources.value.get("limits", {})
    for container in resources["containers"].with_value(spec.value["containers"]):
        for name, limit in container.value["resources"].get("limits", {}).items():
            if name in ceilings and _exceeds(limit, ceilings[name]):
                place = container.key(name)["limits"]  # Kubernetes has the last two steps this way round.
                place.invalid(f"must be less than or equal to pod limits of {ceilings[name]}", limit)


def validate_resize_policy(policies: Field, pod_restart_policy: str) -> None:
    seen = set()
    for policy in policies:
        name, restart = policy.value["resourceName"], policy.value["restartPolicy"]
        if name in seen:
            policy.duplicate(name)
        seen.add(name)
        require_choice(policies.with_value(name), totals.COMPUTE)
        require_choice(policies.with_value(restart), ("NotRequired", "RestartContainer"))
        if pod_restart_policy == "Never" and restart != "NotRequired":
            policies.invalid("must be 'NotRequired' when `restartPolicy` is 'Never'", restart)


def validate_pod_claims(claims: Field, is_mirror: bool) -> None:
    """`spec.resourceClaims`."""
    if is_mirror:
        claims.forbidden("static pods do not support ResourceClaims")
    seen = set()
    for claim in claims:
        name = claim["name"]
        if name.value in seen:
            name.duplicate()
        elif name.require():
            name.matches(names.label)
            seen.add(name.value)
        sources = [claim[each] for each in ("resourceClaimName", "resourceClaimTemplateName") if each in claim.value]
        if len(sources) > 1:
            claim.invalid("at most one of `resourceClaimName` or `resourceClaimTemplateName` may be specified")
        elif not sources:
            claim.invalid("must specify one of: `resourceClaimName`, `resourceClaimTemplateName`")
        for source in sources:
            source.matches(names.subdomain)


def _exceeds(first: str, second: str) -> bool:
    return quantity.parse(first) > quantity.parse(second)


def _is_whole_pages(name: str, amount: str) -> bool:
    try:
        page = quantity.parse(name.removeprefix(HUGE_PAGES))
    except ValueError:
        return False
    return page > 0 and page.denominator == 1 and quantity.units(amount) % page == 0


def _validate_against_limit(name: str, requests: Field, limits: Field) -> None:
    request, limit = requests.value[name], (limits.value or {}).get(name)
    if resource_lists.may_overcommit(name):
        if limit and _exceeds(request, limit):
            requests.invalid(f"must be less than or equal to {name} limit of {limit}", request)
    elif limit is None:
        limits.missing("Limit must be set for non overcommitable resources")
    elif quantity.parse(request) != quantity.parse(limit):
        requests.invalid(f"must be equal to {name} limit of {limit}", request)


def _validate_claim_uses(uses: Field, claims: Collection[str]) -> None:
    """A container uses a claim either as a whole, or by its requests."""
    used: dict[str, set[str]] = {}
    known = f": {', '.join(sorted(claims))}" if claims else " which is empty"
    for use in uses:
        name, request = use.value["name"], use.value.get("request", "")
        if not name:
            use.missing()
            continue
        earlier = used.setdefault(name, set())
        if "" in earlier or (earlier and not request):
            use.duplicate(name)
        elif request:
            use["request"].matches(names.label)
            if request in earlier:
                use.duplicate(f"{name}/{request}")
        earlier.add(request)
        if name not in claims:
            detail = f"must be one of the names in pod.spec.resourceClaims{known}"
            use.report("FieldValueNotFound", "Not found", show(name), detail)
