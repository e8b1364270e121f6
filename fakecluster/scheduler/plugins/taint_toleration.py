"""Keeps pods away from taints that they do not tolerate. As `plugins/tainttoleration`."""

from fakecluster.scheduler.framework import SCORING, Plugin
from schedcore.predicates.taints import prepare
from schedcore.priorities.taints import rank

PLUGIN = Plugin("TaintToleration", ("filter", *SCORING), weight=3, filter=prepare, score=rank)
