"""Keeps apart the pods that need the same host port. As `plugins/nodeports`."""

from fakecluster.scheduler.framework import FILTERING, ROOM_FREED, Plugin
from schedcore.predicates import host_ports

PLUGIN = Plugin("NodePorts", FILTERING, filter=host_ports.prepare, events=(ROOM_FREED,))
