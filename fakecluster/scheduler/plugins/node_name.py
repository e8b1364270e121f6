"""Keeps a pod to the node that it names. As `plugins/nodename`."""

from fakecluster.scheduler.framework import Plugin
from schedcore.predicates import node_name

PLUGIN = Plugin("NodeName", ("filter",), filter=node_name.prepare)
