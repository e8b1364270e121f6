"""The quality of service class of a pod. As `pkg/apis/core/helper/qos`."""

from fractions import Fraction

from fakecluster.apiserver.kinds.pods import podspec
from schedcore.admission.totals import COMPUTE
from schedcore.model.objects import Obj
from schedcore.model.quantity import parse


def qos_class(spec: Obj) -> str:
    states_any, is_guaranteed = False, True
    for holder in [spec] if "resources" in spec else podspec.containers(spec):
        requests, limits = _compute(holder, "requests"), _compute(holder, "limits")
        states_any = states_any or bool(requests or limits)
        is_guaranteed = is_guaranteed and len(limits) == len(COMPUTE) and requests == limits
    return "BestEffort" if not states_any else "Guaranteed" if is_guaranteed else "Burstable"


def _compute(holder: Obj, side: str) -> dict[str, Fraction]:
    given = holder["resources"].get(side, {})
    return {name: amount for name in COMPUTE if name in given and (amount := parse(given[name])).numerator > 0}
