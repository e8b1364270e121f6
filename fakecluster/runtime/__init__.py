"""What the components stand on: controllers and their work queues, the clock, the event loop, credentials."""
