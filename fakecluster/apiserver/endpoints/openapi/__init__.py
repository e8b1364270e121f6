"""The OpenAPI documents, made from the schema tables and the CRDs. Built-in types have no descriptions."""
