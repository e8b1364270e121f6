version: 1
purpose: A node adds room when it joins, and takes it along when it leaves.
profile: core
cluster:
  nodes: [{name: a, cpu: 4}]
steps:
  - estimate: {available: {resourceRequest: {cpu: 1}}}
    expect: {count: 4}
  - apply:
      - apiVersion: v1
        kind: Node
        metadata: {name: b}
        status:
          capacity: &size {cpu: 2, memory: 8Gi, pods: 110}
          allocatable: *size
  - estimate: {available: {resourceRequest: {cpu: 1}}}
    expect: {count: 6}
  - delete: [{apiVersion: v1, kind: Node, metadata: {name: a}}]
  - estimate: {available: {resourceRequest: {cpu: 1}}}
    expect: {count: 2}
