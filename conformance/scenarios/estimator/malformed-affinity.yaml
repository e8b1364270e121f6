version: 1
purpose: A term that kube-scheduler cannot read matches no node.
profile: core
cluster:
  nodes: [{name: a, cpu: 4}, {name: b, cpu: 2500m}]
steps:
  - estimate:
      available:
        resourceRequest: {cpu: 1}
        nodeClaim:
          hardNodeAffinity:
            nodeSelectorTerms:
              - matchExpressions: [{key: disk, operator: NotIn}]
    expect: {count: 0}
