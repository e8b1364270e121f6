version: 1
purpose: A pod that has finished blocks nothing, and needs no room.
profile: hardened
features: [drain]
cluster:
  nodes: [node-a]
  manifests:
    - apiVersion: v1
      kind: Pod
      metadata: {name: done}
      spec:
        nodeName: node-a
        restartPolicy: Never
        containers: [{name: app, image: pause}]
    - apiVersion: v1
      kind: Pod
      metadata: {name: broken}
      spec:
        nodeName: node-a
        restartPolicy: Never
        containers: [{name: app, image: pause}]
steps:
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: done}
        status: {phase: Succeeded}
      - apiVersion: v1
        kind: Pod
        metadata: {name: broken}
        status: {phase: Failed}
  - drain: {node: node-a}
    expect:
      move: [done, broken]
      homeless: []
