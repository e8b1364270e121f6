"""Keeps pods off cordoned nodes. As `plugins/nodeunschedulable`."""

from fakecluster.scheduler.framework import Plugin
from schedcore.predicates import cordon

PLUGIN = Plugin("NodeUnschedulable", ("filter",), filter=cordon.prepare)
