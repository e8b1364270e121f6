"""What a test holds: `FakeCluster`, `FakeFleet` and their members."""
