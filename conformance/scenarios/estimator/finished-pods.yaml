version: 1
purpose: A pod that has finished takes no room.
profile: core
cluster:
  nodes: [{name: a, cpu: 4}]
  manifests:
    - apiVersion: v1
      kind: Pod
      metadata: {name: done}
      spec:
        nodeName: a
        restartPolicy: Never
        containers: [{name: app, image: pause, resources: {requests: {cpu: 3}}}]
steps:
  - estimate: {available: {resourceRequest: {cpu: 1}}}
    expect: {count: 1}
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: done}
        status: {phase: Succeeded}
  - estimate: {available: {resourceRequest: {cpu: 1}}}
    expect: {count: 4}
