from tests.support.objects import manifest, pod
from tests.support.rest import eventually
from tests.support.workloads import events, gone, owners, pods, reaches, template

OLD = manifest("v1", "ReplicationController", "old", spec={"replicas": 3, "template": template("old")})


def test_it_adopts_scales_and_releases(cluster):
    cluster.create(pod("stray", metadata={"labels": {"app": "old"}}), pod("other"))
    eventually(lambda: cluster.get(pod("stray"))["status"]["phase"] == "Running")
    cluster.create(OLD)
    reaches(
        cluster, OLD, replicas=3, fullyLabeledReplicas=3, readyReplicas=3, availableReplicas=3, observedGeneration=1
    )
    assert [owners(cluster.get(pod(name))) for name in ("stray", "other")] == [[("ReplicationController", "old")], []]
    assert events(cluster, OLD, "SuccessfulCreate")[0].startswith("Created pod: old-")

    cluster.patch(pod("stray"), {"metadata": {"labels": {"app": "free"}}})
    eventually(lambda: not owners(cluster.get(pod("stray"))) and len(pods(cluster, labelSelector="app=old")) == 3)
    cluster.patch(OLD, {"spec": {"replicas": 1}}, "scale")
    reaches(cluster, OLD, replicas=1, observedGeneration=2)
    eventually(lambda: len(pods(cluster, labelSelector="app=old")) == 1)

    cluster.delete(OLD)  # Unlike a ReplicaSet, it leaves its pods by default.
    gone(cluster, OLD)
    assert [owners(each) for each in pods(cluster, labelSelector="app=old").values()] == [[]]
