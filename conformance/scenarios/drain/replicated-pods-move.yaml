version: 1
purpose: The pods of ReplicaSets and StatefulSets move, and other nodes' pods play no part.
profile: hardened
features: [drain]
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        replicas: 2
        selector: {matchLabels: {app: web}}
        template:
          metadata:
            labels: {app: web}
          spec:
            nodeName: node-a
            containers: [{name: app, image: pause}]
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: db}
      spec:
        replicas: 1
        selector: {matchLabels: {app: db}}
        template:
          metadata:
            labels: {app: db}
          spec:
            nodeName: node-a
            containers: [{name: app, image: pause}]
    - apiVersion: v1
      kind: Pod
      metadata: {name: elsewhere}
      spec:
        nodeName: node-b
        containers: [{name: app, image: pause}]
steps:
  - drain: {node: node-a}
    expect:
      move: [web-*, web-*, db-0]
      homeless: []
  - drain: {node: node-a, detailed: true}
    expect:
      move: [web-*, web-*, db-0]
  - drain: {node: node-b}
    expect:
      blocked:
        pod: elsewhere
        reason: NotReplicated
        message: {exactly: "default/elsewhere is not replicated"}
