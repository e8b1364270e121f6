version: 1
purpose: A cordoned node has room only for replicas that tolerate that.
profile: core
cluster:
  nodes: [{name: a, cpu: 4}, {name: b, cpu: 2500m}]
  manifests:
    - apiVersion: v1
      kind: Node
      metadata: {name: a}
      spec: {unschedulable: true}
steps:
  - estimate: {available: {resourceRequest: {cpu: 1}}}
    expect: {count: 2}
  - estimate:
      available:
        resourceRequest: {cpu: 1}
        nodeClaim: {tolerations: [{key: node.kubernetes.io/unschedulable, operator: Exists}]}
    expect: {count: 6}
