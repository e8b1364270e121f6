"""The parts of the scheduler's cache. As `pkg/scheduler/backend/cache` and `pkg/scheduler/framework`."""
