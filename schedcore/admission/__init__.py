"""What an API server adds to an object before it stores it, as far as scheduling reads it.

The fake's API server calls these functions, and so do `explain`, `drain` and `judge` for a hand-written manifest.
Each changes its argument in place, and takes a manifest that lacks any optional field.
"""
