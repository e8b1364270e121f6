"""Random sequences of operations, each sent to both servers."""

from contextlib import ExitStack

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from fakecluster import FakeCluster
from tests.parity.api.harness.cases import edited
from tests.parity.api.harness.comparison import compare
from tests.parity.api.harness.recorder import Recorder
from tests.support.objects import config_map, container, deployment, pod
from tests.support.rest import APPLY, JSON_PATCH, MERGE, STRATEGIC, collection, url

CHANGES = {
    "ConfigMap": [{"data.a": "2"}, {"data.b": "3"}, {"immutable": True}],
    "Deployment": [
        {"spec.replicas": 0},
        {"spec.replicas": 5},
        {"spec.template.spec.containers": [container("helper")]},
        {"spec.selector.matchLabels.app": "other"},
    ],
    "Pod": [{"spec.containers": [container(image="newer")]}, {"spec.activeDeadlineSeconds": 9}, {"spec.nodeName": "a"}],
}
SHARED = [{}, {"metadata.labels.tier": "front"}, {"metadata.labels.tier": "back"}, {"metadata.finalizers": ["a.b/c"]}]
OBJECTS = st.sampled_from([config_map("a"), config_map("b"), deployment("a"), pod("a")])
CHANGED = OBJECTS.flatmap(lambda obj: st.tuples(st.just(obj), st.sampled_from(SHARED + CHANGES[obj["kind"]])))
WRITE = st.fixed_dictionaries({"fieldManager": st.sampled_from(["one", "two"])}) | st.just(
    {"fieldManager": "one", "dryRun": "All"}
)


class BothServers(RuleBasedStateMachine):
    def __init__(self, connect):
        super().__init__()
        self.stack = ExitStack()
        cluster = self.stack.enter_context(FakeCluster(controllers="none"))
        self.sides = [self.stack.enter_context(each) for each in (Recorder(cluster.kubeconfig), connect())]
        self.read = {side: {} for side in self.sides}
        self.send("GET", "/api/v1/namespaces/default/configmaps")

    def teardown(self):
        self.stack.close()

    def send(self, *args, **query):
        for side in self.sides:
            side.call(*args, **query)

    @rule(changed=CHANGED, options=WRITE)
    def create(self, changed, options):
        self.send("POST", collection(changed[0]), edited(*changed), **options)

    @rule(obj=OBJECTS)
    def get(self, obj):
        for side in self.sides:
            if (answer := side.call("GET", url(obj))).code == 200:
                self.read[side][url(obj)] = answer.body

    @rule(changed=CHANGED, options=WRITE)
    def update_what_was_last_read(self, changed, options):
        obj, change = changed
        for side in self.sides:
            side.put(edited(self.read[side].get(url(obj), obj), change), **options)

    @rule(changed=CHANGED, form=st.sampled_from([MERGE, STRATEGIC]), options=WRITE)
    def patch(self, changed, form, options):
        self.send("PATCH", url(changed[0]), edited({}, changed[1]), form, **options)

    @rule(obj=OBJECTS, path=st.sampled_from(["/metadata/finalizers", "/metadata/labels/tier"]))
    def remove(self, obj, path):
        self.send("PATCH", url(obj), [{"op": "remove", "path": path}], JSON_PATCH)

    @rule(changed=CHANGED, force=st.booleans(), options=WRITE)
    def apply(self, changed, force, options):
        self.send("PATCH", url(changed[0]), edited(*changed), APPLY, force=str(force).lower(), **options)

    @rule(route=st.sampled_from([("scale", "spec"), ("status", "status")]), replicas=st.integers(-1, 2))
    def set_replicas(self, route, replicas):
        self.send("PATCH", url(deployment("a"), route[0]), {route[1]: {"replicas": replicas}}, MERGE)

    @rule(obj=OBJECTS, policy=st.sampled_from(["Background", "Orphan"]), grace=st.sampled_from([None, 0, 600]))
    def delete(self, obj, policy, grace):
        self.send("DELETE", url(obj), {"propagationPolicy": policy, "gracePeriodSeconds": grace})

    @rule(obj=OBJECTS, method=st.sampled_from(["GET", "DELETE"]), selector=st.sampled_from(["tier", "tier!=back"]))
    def select(self, obj, method, selector):
        self.send(method, collection(obj), labelSelector=selector)

    @invariant()
    def the_answers_agree(self):
        compare(*self.sides)
        for side in self.sides:
            del side.exchanges[:-3]  # Enough to tell whether a revision has moved.


@pytest.mark.real
def test_random_sequences(bare_plane):
    run_state_machine_as_test(
        lambda: BothServers(bare_plane), settings=settings(max_examples=60, stateful_step_count=40)
    )
