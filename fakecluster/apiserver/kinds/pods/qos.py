"""The quality of service class of a pod. As `pkg/apis/core/helper/qos`."""

from fractions import Fraction

from fakecluster.apiserver.kinds.pods import podspec
from schedcore.admission.totals import COMPUTE
from schedcore.model.objects import Obj
from schedcore.model.quantity import parse


def qos_class(spec: Obj) -> str:
    holders = [spec] if "resources" in spec else podspec.containers(spec)
    requests, limits = ([_compute(holder, side) for holder in holders] for side in ("requests", "limits"))
    if not any(requests) and not any(limits):
        return "BestEffort"
    return "Guaranteed" if requests == limits and all(len(each) == len(COMPUTE) for each in limits) else "Burstable"


def _compute(holder: Obj, side: str) -> dict[str, Fraction]:
    given = holder["resources"].get(side, {})
    amounts = {name: parse(given[name]) for name in COMPUTE if name in given}
    return {name: amount for name, amount in amounts.items() if amount.numerator > 0}
