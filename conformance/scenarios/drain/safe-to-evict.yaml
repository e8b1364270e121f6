version: 1
purpose: A pod that says it is safe to evict moves, though it is bare and has local data.
profile: hardened
features: [drain]
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: v1
      kind: Pod
      metadata: {name: bare, annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "true"}}
      spec:
        nodeName: node-a
        volumes: [{name: tmp, emptyDir: {}}]
        containers: [{name: app, image: pause}]
steps:
  - drain: {node: node-a}
    expect:
      move: [bare]
