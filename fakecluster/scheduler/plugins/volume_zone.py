"""Keeps a pod in the zones that its volumes are labelled with. As `plugins/volumezone`."""

from fakecluster.scheduler.framework import FILTERING, Plugin
from schedcore.model.resources import CLAIMS, STORAGE_CLASSES, VOLUMES
from schedcore.predicates import volume_zone

PLUGIN = Plugin(
    "VolumeZone",
    FILTERING,
    self_contained=("filter",),
    filter=volume_zone.prepare,
    events=(CLAIMS, VOLUMES, STORAGE_CLASSES),
)
