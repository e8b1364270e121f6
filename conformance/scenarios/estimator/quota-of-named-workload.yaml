version: 1
purpose: A request with no namespace gets the quota of the workload that the call names, and of no other.
profile: hardened
cluster:
  nodes: [{name: a, cpu: 4}, {name: b, cpu: 2500m}]
  manifests:
    - apiVersion: v1
      kind: ResourceQuota
      metadata: {name: quota}
      spec:
        hard: {requests.cpu: 3}
steps:
  - expect:
      objects:
        - {apiVersion: v1, kind: ResourceQuota, metadata: {name: quota}, status: {used: {requests.cpu: "0"}}}
  - estimate: {available: {resourceRequest: {cpu: 1}}, workload: {name: web}}
    expect: {count: 3}
  - estimate: {available: {resourceRequest: {cpu: 1}}}
    expect: {count: 6}
