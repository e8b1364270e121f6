version: 1
purpose: Only complete sets count, and the replicas of one may be on several nodes.
profile: core
cluster:
  nodes: [{name: a, cpu: 4}, {name: b, cpu: 2500m}]
steps:
  - estimate:
      sets:
        components:
          - {replicas: 2, replicaRequirements: {resourceRequest: {cpu: 1}}}
    expect: {count: 3}
  - estimate:
      sets:
        components:
          - {replicas: 5, replicaRequirements: {resourceRequest: {cpu: 1}}}
    expect: {count: 1}
  - estimate:
      sets:
        components:
          - {replicas: 7, replicaRequirements: {resourceRequest: {cpu: 1}}}
    expect: {count: 0}
