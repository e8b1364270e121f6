version: 1
purpose: A node takes no more pods than its limit, however small they are.
profile: core
cluster:
  nodes: [{name: a, pods: 3}]
  manifests:
    - apiVersion: v1
      kind: Pod
      metadata: {name: first}
      spec:
        nodeName: a
        containers: [{name: app, image: pause, resources: {requests: {cpu: 10m}}}]
steps:
  - estimate: {available: {resourceRequest: {cpu: 10m}}}
    expect: {count: 2}
