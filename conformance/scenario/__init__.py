"""The scenario format: its schema, its reader, and finding scenarios by name or path."""
