"""Builders for the tables of cases that test the scheduler's rules."""

from fakecluster.scheduler.plugins.registry import PLUGINS
from schedcore.predicates.verdict import all_of
from tests.support.objects import node, pod, state_of

HOSTNAME, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
FILTERS = {name: plugin.filter for name, plugin in PLUGINS.items() if plugin.filter}


def zoned_nodes():
    """`a` and `b` are in the east, `c` is in the west, and `d` has no zone."""
    return [
        *(node(name, labels={ZONE: zone}) for name, zone in zip("abc", ("east", "east", "west"), strict=True)),
        node("d"),
    ]


def tainted(name, *taints, **spec):
    return node(name) | {"spec": {"taints": [{"key": key, "effect": effect} for key, effect in taints], **spec}}


def member(app, on="", name=None, metadata=None, **fields):
    """A pod with the label `app`, which is placed if `on` names a node."""
    metadata = {"labels": {"app": app}, **(metadata or {})}
    return pod(name or f"{app}-{on}", metadata=metadata, nodeName=on, **fields)


def term(app, key=ZONE, **fields):
    return {"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": key, **fields}


def near(*terms):
    return {"podAffinity": {REQUIRED: list(terms)}}


def away(*terms):
    return {"podAntiAffinity": {REQUIRED: list(terms)}}


def spread(action, key=ZONE, skew=1, **fields):
    return [term("web", key, maxSkew=skew, whenUnsatisfiable=action, **fields)]


def labelled(key, *values, operator="In"):
    return {"matchExpressions": [{"key": key, "operator": operator, "values": list(values)}]}


def verdicts(plugin, subject, *objects, **options):
    state = state_of(*zoned_nodes(), *objects)
    check = all_of([FILTERS[plugin](subject, state, **options)])
    return {name: check(each) for name, each in state.node_states.items()}


def fitting(plugin, subject, *objects, **options):
    return "".join(name for name, verdict in verdicts(plugin, subject, *objects, **options).items() if verdict.fits)
