"""The two read-only commands, explain and drain: where their objects come from, and how they are shown."""
