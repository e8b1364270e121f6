"""The registry of plugins. What each does is compared with kube-scheduler in tests/parity."""

import pkgutil

import pytest

from fakecluster import FakeCluster, builders
from fakecluster.scheduler import plugins
from fakecluster.scheduler.framework import Plugin, Wait
from fakecluster.scheduler.plugins.registry import PLUGINS
from schedcore.model.resources import NAMESPACES
from schedcore.predicates.registry import SCHEDULER
from schedcore.predicates.verdict import FITS, unfit
from schedcore.priorities.registry import SCORES, WEIGHTS

POINT_OF_HOOK = {
    "pre_enqueue": "preEnqueue",
    "queue_sort": "queueSort",
    "pre_filter": "preFilter",
    "filter": "filter",
    "post_filter": "postFilter",
    "score": "score",
    "reserve": "reserve",
    "pre_bind": "preBind",
    "bind": "bind",
}


def test_each_file_is_one_registered_plugin():
    files = {module.name.replace("_", "") for module in pkgutil.iter_modules(plugins.__path__)}
    assert files - {"registry"} == {name.lower() for name in PLUGINS}


@pytest.mark.parametrize("plugin", PLUGINS.values(), ids=list(PLUGINS))
def test_a_plugin_names_the_points_at_which_it_has_a_function(plugin):
    assert {point for hook, point in POINT_OF_HOOK.items() if getattr(plugin, hook)} <= set(plugin.points)


def test_a_drain_is_planned_with_the_default_profile():
    """NodeName is left out, since a pod that is to move names no node."""
    filters = [plugin.filter for plugin in PLUGINS.values() if plugin.filter and plugin.name != "NodeName"]
    assert filters == list(SCHEDULER.values())
    scores = {name: (plugin.score, plugin.weight) for name, plugin in PLUGINS.items() if plugin.score}
    assert scores == {name: (score, WEIGHTS[name]) for name, score in SCORES.items()}


def test_a_record_in_the_registry_is_all_that_a_plugin_needs(monkeypatch):
    reserved = []

    def reserve(assumed, state):
        reserved.append(assumed.pod["spec"]["nodeName"])
        return []

    curfew = Plugin(
        "Curfew",
        ("filter", "reserve", "preBind"),
        filter=lambda pod, state: FITS if "open" in state.named(NAMESPACES) else unfit("closed"),
        reserve=reserve,
        pre_bind=lambda assumed, state, now: Wait((), assumed.since + 60) if now < assumed.since + 60 else None,
        events=(NAMESPACES,),
    )
    monkeypatch.setitem(PLUGINS, curfew.name, curfew)
    with FakeCluster(scheduler_config={"profiles": [{}]}, frozen_clock=True) as cluster:
        cluster.add_nodes(1)
        cluster.apply(builders.pod("web"))
        assert "are available: closed." in cluster.get("Pod", "web")["status"]["conditions"][0]["message"]
        cluster.apply(builders.namespace("open"))
        cluster.clock.advance(59)
        assert (reserved, cluster.get("Pod", "web")["spec"].get("nodeName")) == (["node-1"], None)
        cluster.clock.advance(1)
        assert cluster.get("Pod", "web")["spec"]["nodeName"] == "node-1"
