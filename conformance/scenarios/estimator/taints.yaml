version: 1
purpose: NoSchedule and NoExecute taints keep replicas off a node, and PreferNoSchedule does not.
profile: core
cluster:
  nodes: [{name: a, cpu: 1}, {name: b, cpu: 2}, {name: c, cpu: 4}]
  manifests:
    - apiVersion: v1
      kind: Node
      metadata: {name: a}
      spec: {taints: [{key: team, value: ml, effect: NoSchedule}]}
    - apiVersion: v1
      kind: Node
      metadata: {name: b}
      spec: {taints: [{key: team, value: ml, effect: NoExecute}]}
    - apiVersion: v1
      kind: Node
      metadata: {name: c}
      spec: {taints: [{key: team, value: ml, effect: PreferNoSchedule}]}
steps:
  - estimate: {available: {resourceRequest: {cpu: 1}}}
    expect: {count: 4}
