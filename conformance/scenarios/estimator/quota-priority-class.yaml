version: 1
purpose: A quota for a priority class limits only the replicas of that class.
profile: hardened
cluster:
  nodes: [{name: a, cpu: 4}, {name: b, cpu: 2500m}]
  manifests:
    - apiVersion: v1
      kind: ResourceQuota
      metadata: {name: quota}
      spec:
        hard: {cpu: 1}
        scopeSelector:
          matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]
steps:
  - expect:
      objects:
        - {apiVersion: v1, kind: ResourceQuota, metadata: {name: quota}, status: {used: {cpu: "0"}}}
  - estimate: {available: {resourceRequest: {cpu: 1}, namespace: default, priorityClassName: high}}
    expect: {count: 1}
  - estimate: {available: {resourceRequest: {cpu: 1}, namespace: default, priorityClassName: low}}
    expect: {count: 6}
  - estimate: {available: {resourceRequest: {cpu: 1}, namespace: default}}
    expect: {count: 6}
