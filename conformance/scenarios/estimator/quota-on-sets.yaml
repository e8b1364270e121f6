version: 1
purpose: All components of a set are charged to the quota.
profile: hardened
cluster:
  nodes: [{name: a, cpu: 16}]
  manifests:
    - apiVersion: v1
      kind: ResourceQuota
      metadata: {name: quota}
      spec:
        hard: {requests.cpu: 7}
steps:
  - expect:
      objects:
        - {apiVersion: v1, kind: ResourceQuota, metadata: {name: quota}, status: {used: {requests.cpu: "0"}}}
  - estimate:
      sets:
        namespace: default
        components:
          - {replicas: 1, replicaRequirements: {resourceRequest: {cpu: 1}}}
          - {replicas: 2, replicaRequirements: {resourceRequest: {cpu: 1}}}
    expect: {count: 2}
