"""What the controller manager does about nodes that are unwell or gone, and about their pods."""
