"""Real control-plane binaries on loopback: the reference that the fake is held to."""
