"""The Common Expression Language. `program` is the way in, and `admission` adds what policies and webhooks see.

It is our own because the `common-expression-language` package ends the process on a long expression, has no cost
limit, no type checker and no optional syntax, counts bytes in `size()`, and lacks Kubernetes' functions.
cel-expr-python 0.1.4 is 61 MB, has no cost limit that we can set, and lacks `quantity`, `ip`, `isURL`, `semver`, `sets`
and comprehensions with two variables.
"""
