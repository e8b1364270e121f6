version: 1
purpose: A pod holds the larger of what its init container and its containers ask for, and not their sum.
profile: core
cluster:
  nodes: [{name: a, cpu: 4}]
  manifests:
    - apiVersion: v1
      kind: Pod
      metadata: {name: first}
      spec:
        nodeName: a
        initContainers: [{name: init, image: pause, resources: {requests: {cpu: 2}}}]
        containers: [{name: app, image: pause, resources: {requests: {cpu: 1}}}]
steps:
  - estimate: {available: {resourceRequest: {cpu: 1}}}
    expect: {count: 2}
