"""Holds a pod back until its scheduling gates are removed. As `plugins/schedulinggates`."""

from fakecluster.scheduler.framework import Plugin
from schedcore.model.objects import Obj


def _why_gated(pod: Obj) -> str:
    gates = [gate["name"] for gate in pod["spec"].get("schedulingGates") or ()]
    return f"waiting for scheduling gates: [{' '.join(gates)}]" if gates else ""


PLUGIN = Plugin("SchedulingGates", ("preEnqueue",), pre_enqueue=_why_gated)
