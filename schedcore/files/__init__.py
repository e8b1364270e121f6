"""The one reader for the YAML and JSON files that users hand us."""
