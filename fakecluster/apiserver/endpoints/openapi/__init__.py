"""The OpenAPI documents, made from the schema tables and the definitions. Built-in types have no descriptions."""
