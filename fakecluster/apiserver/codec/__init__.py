"""Request bodies in and response bodies out: JSON, YAML, protobuf and Tables."""
