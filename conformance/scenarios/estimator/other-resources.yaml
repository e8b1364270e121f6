version: 1
purpose: GPUs, huge pages and ephemeral storage count, and a node that lacks one has no room for it.
profile: core
cluster:
  nodes: [b]
  manifests:
    - apiVersion: v1
      kind: Node
      metadata: {name: a}
      status:
        capacity: &size {cpu: 4, memory: 8Gi, pods: 110, example.com/gpu: 2, hugepages-2Mi: 6Mi, ephemeral-storage: 5Gi}
        allocatable: *size
steps:
  - estimate: {available: {resourceRequest: {example.com/gpu: 1}}}
    expect: {count: 2}
  - estimate: {available: {resourceRequest: {hugepages-2Mi: 2Mi}}}
    expect: {count: 3}
  - estimate: {available: {resourceRequest: {ephemeral-storage: 1Gi}}}
    expect: {count: 5}
  - estimate: {available: {resourceRequest: {example.com/fpga: 1}}}
    expect: {count: 0}
