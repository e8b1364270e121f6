version: 1
purpose: A workload that is on its way is charged to the quota of its own namespace.
profile: hardened
cluster:
  nodes: [{name: a, cpu: 16}]
  manifests:
    - apiVersion: v1
      kind: ResourceQuota
      metadata: {name: quota}
      spec:
        hard: {requests.cpu: 5}
steps:
  - expect:
      objects:
        - {apiVersion: v1, kind: ResourceQuota, metadata: {name: quota}, status: {used: {requests.cpu: "0"}}}
  - estimate:
      available: {resourceRequest: {cpu: 1}, namespace: default}
      assumed:
        - namespace: default
          components: [{replicas: 2, replicaRequirements: {resourceRequest: {cpu: 1}}}]
    expect: {count: 3}
  - estimate:
      available: {resourceRequest: {cpu: 1}, namespace: default}
      assumed:
        - namespace: other
          components: [{replicas: 2, replicaRequirements: {resourceRequest: {cpu: 1}}}]
    expect: {count: 5}
