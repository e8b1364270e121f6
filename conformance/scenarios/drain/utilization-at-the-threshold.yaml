version: 1
purpose: A node that is half used is a candidate for removal, and a tie is put down to memory.
profile: hardened
features: [drain]
cluster:
  nodes: [node-a, node-b]
  manifests:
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
            containers: [{name: app, image: pause, resources: {requests: {cpu: 2, memory: 4Gi}}}]
steps:
  - drain: {node: node-a}
    expect:
      move: [db-0]
      utilization: {resource: memory, value: 0.5, underused: true}
