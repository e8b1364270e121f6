version: 1
purpose: A toleration opens a tainted node only if its key, value and effect match.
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
steps:
  - estimate: {available: {resourceRequest: {cpu: 1}, nodeClaim: {tolerations: [{key: team, operator: Exists}]}}}
    expect: {count: 7}
  - estimate:
      available: {resourceRequest: {cpu: 1}, nodeClaim: {tolerations: [{key: team, value: ml, effect: NoSchedule}]}}
    expect: {count: 5}
  - estimate: {available: {resourceRequest: {cpu: 1}, nodeClaim: {tolerations: [{key: team, value: web}]}}}
    expect: {count: 4}
