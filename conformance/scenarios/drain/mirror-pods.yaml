version: 1
purpose: A mirror pod is left out, whatever the value of its annotation.
profile: hardened
features: [drain]
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: v1
      kind: Pod
      metadata: {name: static, annotations: {kubernetes.io/config.mirror: ""}}
      spec:
        nodeName: node-a
        containers: [{name: app, image: pause}]
steps:
  - drain: {node: node-a}
    expect:
      move: []
