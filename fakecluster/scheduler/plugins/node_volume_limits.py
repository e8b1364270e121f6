"""Keeps a node within the number of volumes that its CSINode allows. As `plugins/nodevolumelimits`."""

from fakecluster.scheduler.framework import FILTERING, ROOM_FREED, Plugin
from schedcore.model.resources import CLAIMS, CSI_NODES, STORAGE_CLASSES, VOLUME_ATTACHMENTS, VOLUMES
from schedcore.predicates import volume_limits

PLUGIN = Plugin(
    "NodeVolumeLimits",
    FILTERING,
    self_contained=("filter",),
    filter=volume_limits.prepare,
    events=(ROOM_FREED, CLAIMS, VOLUMES, STORAGE_CLASSES, CSI_NODES, VOLUME_ATTACHMENTS),
)
