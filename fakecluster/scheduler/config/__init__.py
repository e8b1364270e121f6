"""Reads a KubeSchedulerConfiguration. As `pkg/scheduler/apis/config`."""

from fakecluster.scheduler.config.file import SchedulerConfig

__all__ = ["SchedulerConfig"]
