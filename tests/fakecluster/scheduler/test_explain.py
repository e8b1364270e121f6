import pytest

from fakecluster import FakeCluster
from schedcore.errors import InputError
from tests.support.extender import UNCOUNTED
from tests.support.objects import container, deployment, node, pod
from tests.support.scheduling import NO_HELP, NO_VICTIMS, extended, priority_class, refusal


def start(**options):
    cluster = FakeCluster(frozen_clock=True, **options)
    cluster.apply([node("large", cpu=4, memory="4Gi"), node("small", cpu=1, memory="4Gi")])
    cluster.settle()
    return cluster


@pytest.fixture(params=["all", "all,-scheduler"])
def cluster(request):
    with start(controllers=request.param) as cluster:
        yield cluster


def test_a_manifest_is_given_its_defaults_and_is_not_created(cluster):
    limited = pod(containers=[container(resources={"limits": {"cpu": 2, "memory": "1Gi"}})])
    explanation = cluster.explain(limited)
    assert str(explanation).splitlines() == [
        "default/web: 1/2 nodes are available.",
        "  large  fits, score 449 (TaintToleration 300, NodeResourcesFit 62, "
        "NodeResourcesBalancedAllocation 87, ImageLocality 0)",
        "  small  refused by NodeResourcesFit: Insufficient cpu",
    ]
    assert (explanation.feasible, explanation.message, cluster.list("pods")) == (["large"], "", [])


def test_a_placed_pod_does_not_stand_in_its_own_way(cluster):
    manifest = pod(requests={"cpu": 3}, nodeName="large")
    (stored,) = cluster.apply(manifest)
    for subject in ("web", stored):
        assert cluster.explain(subject).nodes["small"].refused_by == "NodeResourcesFit"
        assert cluster.explain(subject).feasible == ["large"]
    assert (cluster.explain(manifest).feasible, cluster.explain(manifest).nodes["small"].refused_by) == (
        ["large"],
        "NodeName",
    )


def test_a_refusal_and_a_preemption(cluster):
    cluster.apply([priority_class("high", 1), pod("placed", {"cpu": 3}, nodeName="large")])
    message = refusal("2 Insufficient cpu. ", f"1 {NO_VICTIMS}, 1 {NO_HELP}")
    assert cluster.explain(pod(requests={"cpu": 2})).message == message
    urgent = cluster.explain(pod(requests={"cpu": 2}, priorityClassName="high"))
    assert "It would preempt default/placed on large." in str(urgent)
    assert "deletionTimestamp" not in cluster.get("pod", "placed")["metadata"]


@pytest.mark.parametrize(
    ("spec", "held"),
    [
        ({"schedulingGates": [{"name": "example.com/wait"}]}, "waiting for scheduling gates: [example.com/wait]"),
        ({"schedulerName": "nobody"}, "no profile has the schedulerName nobody"),
    ],
)
def test_a_pod_that_would_not_be_tried(cluster, spec, held):
    explanation = cluster.explain(pod(**spec))
    assert (explanation.held, explanation.feasible) == (held, ["large", "small"])


def test_extenders_are_asked(extender):
    with start(scheduler_config=extender.scheduler_config()) as cluster:
        extender.replies["filter"] = lambda request: {
            "Nodes": {"items": request["Nodes"]["items"][1:]},
            "FailedNodes": {"large": "no gpu"},
        }
        explanation = cluster.explain(extended(UNCOUNTED))
        assert (explanation.feasible, str(explanation.nodes["large"])) == (
            ["small"],
            f"refused by {extender.url}: no gpu",
        )
        extender.replies["filter"] = {"Error": "boom"}
        assert cluster.explain(extended(UNCOUNTED)).message == "boom"


def test_asking_does_not_change_the_run():
    def pods_after(questions):
        with start() as cluster:
            for _ in range(questions):
                cluster.explain(pod())
            cluster.apply(deployment())
            cluster.settle()
            return cluster.list("pods")

    assert pods_after(0) == pods_after(1)


@pytest.mark.parametrize(
    ("subject", "error", "cause"),
    [
        ("absent", LookupError, "Pod default/absent not found"),
        (deployment(), InputError, "expected one Pod to explain, found Deployment"),
        ([], InputError, "expected one Pod to explain, found nothing"),
        (pod(nodeSelecter={}), InputError, 'Pod has no field "spec.nodeSelecter"'),
        (pod(priorityClassName="absent"), InputError, "no PriorityClass with name absent"),
    ],
)
def test_what_cannot_be_explained(fake_cluster, subject, error, cause):
    with pytest.raises(error, match=cause):
        fake_cluster.explain(subject)
