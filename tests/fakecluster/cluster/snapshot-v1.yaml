# Later releases must go on reading this file as it is.
kind: FakeClusterSnapshot
version: 1
time: "2026-01-01T01:00:00Z"
items:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: settings, namespace: shop, uid: 7d1c, resourceVersion: "31", creationTimestamp: "2026-01-01T00:00:00Z"}
    data: {a: "1"}
