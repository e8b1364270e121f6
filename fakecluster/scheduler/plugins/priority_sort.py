"""Pods are tried by priority, and then by arrival. As `plugins/queuesort`."""

from fakecluster.scheduler.framework import Plugin
from schedcore.model import pods

PLUGIN = Plugin("PrioritySort", ("queueSort",), queue_sort=pods.priority_of)
