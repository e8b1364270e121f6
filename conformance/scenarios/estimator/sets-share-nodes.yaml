version: 1
purpose: The components of a set compete for the same nodes.
profile: core
cluster:
  nodes: [{name: a, cpu: 8}]
steps:
  - estimate:
      sets:
        components:
          - {replicas: 1, replicaRequirements: {resourceRequest: {cpu: 1}}}
          - {replicas: 1, replicaRequirements: {resourceRequest: {cpu: 2}}}
    expect: {count: 2}
  - estimate:
      sets:
        components:
          - {replicas: 1, replicaRequirements: {resourceRequest: {cpu: 1}}}
          - {replicas: 1, replicaRequirements: {resourceRequest: {cpu: 9}}}
    expect: {count: 0}
