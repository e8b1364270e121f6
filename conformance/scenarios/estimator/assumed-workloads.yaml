version: 1
purpose: Workloads that are on their way take room from replicas and from sets.
profile: hardened
cluster:
  nodes: [{name: a, cpu: 4}, {name: b, cpu: 2500m}]
steps:
  - estimate:
      available: {resourceRequest: {cpu: 1}}
      assumed:
        - namespace: default
          components: [{replicas: 4, replicaRequirements: {resourceRequest: {cpu: 1}}}]
    expect: {count: 2}
  - estimate:
      sets:
        components:
          - {replicas: 2, replicaRequirements: {resourceRequest: {cpu: 1}}}
      assumed:
        - namespace: default
          components: [{replicas: 4, replicaRequirements: {resourceRequest: {cpu: 1}}}]
    expect: {count: 1}
