version: 1
purpose: Pods that move take up the room that they find, so the second finds none.
profile: hardened
features: [drain]
cluster:
  nodes:
    - {name: node-a, cpu: 4}
    - {name: node-b, cpu: 3}
  manifests:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: db}
      spec:
        replicas: 2
        selector: {matchLabels: {app: db}}
        template:
          metadata:
            labels: {app: db}
          spec:
            nodeName: node-a
            containers: [{name: app, image: pause, resources: {requests: {cpu: 2}}}]
steps:
  - drain: {node: node-a}
    expect:
      move: [db-0, db-1]
      homeless: [db-1]
