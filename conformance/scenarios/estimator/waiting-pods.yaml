version: 1
purpose: A pod that has no node takes no room.
profile: core
cluster:
  nodes: [{name: a, cpu: 4}]
  manifests:
    - apiVersion: v1
      kind: Pod
      metadata: {name: waiting}
      spec:
        schedulerName: nobody
        containers: [{name: app, image: pause, resources: {requests: {cpu: 3}}}]
steps:
  - estimate: {available: {resourceRequest: {cpu: 1}}}
    expect: {count: 4}
