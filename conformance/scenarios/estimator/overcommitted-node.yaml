version: 1
purpose: A node that holds more than it has does not take room from the others.
profile: core
cluster:
  nodes: [{name: a, cpu: 4}, {name: b, cpu: 2500m}]
  manifests:
    - apiVersion: v1
      kind: Pod
      metadata: {name: first}
      spec:
        nodeName: a
        containers: [{name: app, image: pause, resources: {requests: {cpu: 4}}}]
steps:
  - apply:
      - apiVersion: v1
        kind: Node
        metadata: {name: a}
        status: {allocatable: {cpu: 1}}
  - estimate: {available: {resourceRequest: {cpu: 1}}}
    expect: {count: 2}
