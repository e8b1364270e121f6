version: 1
purpose: On each node, the resource that runs out first decides.
profile: core
cluster:
  nodes: [{name: a, cpu: 8, memory: 2Gi}, {name: b, cpu: 3, memory: 16Gi}]
steps:
  - estimate: {available: {resourceRequest: {cpu: 1, memory: 1Gi}}}
    expect: {count: 5}
