"""Prefers the node that has a pod's images. As `plugins/imagelocality`."""

from fakecluster.scheduler.framework import Plugin
from schedcore.priorities import image_locality

PLUGIN = Plugin("ImageLocality", ("score",), weight=1, score=image_locality.rank)
