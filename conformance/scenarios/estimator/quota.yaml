version: 1
purpose: What is left of a namespace's quota limits its replicas, and those of no other namespace.
profile: hardened
cluster:
  nodes: [{name: a, cpu: 4}, {name: b, cpu: 2500m}]
  manifests:
    - apiVersion: v1
      kind: Pod
      metadata: {name: first}
      spec:
        nodeName: a
        containers: [{name: app, image: pause, resources: {requests: {cpu: 1}}}]
    - apiVersion: v1
      kind: ResourceQuota
      metadata: {name: quota}
      spec:
        hard: {requests.cpu: 3}
steps:
  - expect:
      objects:
        - {apiVersion: v1, kind: ResourceQuota, metadata: {name: quota}, status: {used: {requests.cpu: "1"}}}
  - estimate: {available: {resourceRequest: {cpu: 1}, namespace: default}}
    expect: {count: 2}
  - estimate: {available: {resourceRequest: {cpu: 1}, namespace: other}}
    expect: {count: 5}
  - apply:
      - apiVersion: v1
        kind: ResourceQuota
        metadata: {name: quota}
        spec:
          hard: {requests.cpu: 500m}
  - estimate: {available: {resourceRequest: {cpu: 1}, namespace: default}}
    expect: {count: 0}
