"""Karmada's objects, and what a fleet has made of them."""

from fakecluster import builders
from schedcore.model.objects import condition_of
from tests.support.objects import deployment

CPU = {"cpu": 1}
WEB = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
DYNAMIC = {"replicaSchedulingType": "Divided", "weightPreference": {"dynamicWeight": "AvailableReplicas"}}
AGGREGATED = {"replicaSchedulingType": "Divided", "replicaDivisionPreference": "Aggregated"}


def build(fleet, replicas, **cpus):
    for name, cpu in cpus.items():
        fleet.add_member(name).add_nodes(1, cpu=cpu)
    fleet.hub.apply(deployment(replicas=replicas, requests=CPU))


def policy(name="web", selectors=(WEB,), kind="PropagationPolicy", placement=None, **spec):
    spec = {"resourceSelectors": list(selectors), "placement": placement or {}, **spec}
    return builders.manifest("policy.karmada.io/v1alpha1", kind, name, spec=spec)


def only(*names):
    return {"clusterAffinity": {"clusterNames": list(names)}}


def cluster(name, labels=None, **spec):
    return builders.manifest("cluster.karmada.io/v1alpha1", "Cluster", name, {"labels": labels or {}}, spec=spec)


def put(fleet, *objects):
    fleet.hub.apply(list(objects))
    fleet.settle()


def running(fleet):
    phases = {name: [pod["status"]["phase"] for pod in each.list("pods")] for name, each in fleet.members.items()}
    return {name: each.count("Running") for name, each in phases.items() if "Running" in each}


def holders(fleet, kind, name):
    """The members that have an object."""
    return [
        each for each, member in fleet.members.items() if name in (o["metadata"]["name"] for o in member.list(kind))
    ]


def condition(fleet, kind="Scheduled"):
    found = condition_of(fleet.binding("web"), kind)
    return found["status"], found["message"]
