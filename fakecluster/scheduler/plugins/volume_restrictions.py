"""Keeps pods from sharing a disk or claim that allows one user. As `plugins/volumerestrictions`."""

from fakecluster.scheduler.framework import FILTERING, ROOM_FREED, Plugin
from schedcore.model.resources import CLAIMS
from schedcore.predicates import volume_restrictions

PLUGIN = Plugin("VolumeRestrictions", FILTERING, filter=volume_restrictions.prepare, events=(ROOM_FREED, CLAIMS))
