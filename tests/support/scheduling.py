"""What the tests of the scheduler share."""

from tests.support.extender import BY_NAMES, BY_NODES, IGNORABLE, IMPATIENT
from tests.support.objects import container, manifest, node, pod
from tests.support.rest import eventually

NO_VICTIMS, NO_HELP = "No preemption victims found for incoming pod", "Preemption is not helpful for scheduling"


def refusal(reasons, preemption):
    none = "0/2 nodes are available"
    return f"{none}: {reasons}no new claims to deallocate, preemption: {none}: {preemption}."


def with_two_nodes(kube):
    nodes = [node(name, cpu=2, pods=3, labels={"zone": name}) for name in "ab"]
    for each in nodes:
        each["status"]["allocatable"] |= dict.fromkeys((BY_NAMES, BY_NODES, IGNORABLE, IMPATIENT), 9)
    kube.add_nodes(*nodes)
    # A real scheduler learns of nodes a moment later. Its verdict on a probe shows when it has.
    probe = kube.create(pod("probe", nodeSelector={"zone": "none"}))
    expect_message(kube, probe, refusal("2 node(s) didn't match Pod's node affinity/selector. ", f"2 {NO_HELP}"))
    kube.delete(probe)
    return kube


def extended(resource, name="web", requests=None, **spec):
    return pod(name, containers=[container(resources={"requests": requests or {}, "limits": {resource: 1}})], **spec)


def priority_class(name, value, **fields):
    return manifest("scheduling.k8s.io/v1", "PriorityClass", name, value=value, **fields)


def create(kube, obj):
    """A real API server learns of a pod's priority class a moment after that is made."""
    return eventually(lambda: (answer := kube.post(obj)).code == 201 and answer.body)


def events_of(kube, obj, reason):
    selector = f"involvedObject.uid={obj['metadata']['uid']},reason={reason}"
    return kube.list(manifest("v1", "Event", ""), fieldSelector=selector)


def expect_message(kube, obj, message, reason="Unschedulable"):
    def check():
        (condition,) = kube.get(obj)["status"]["conditions"]
        assert (condition["reason"], condition["message"]) == (reason, message)
        return True

    eventually(check, seconds=20)


def node_of(kube, obj):
    return eventually(lambda: kube.get(obj)["spec"]["nodeName"])
