version: 1
purpose: Utilization is the fuller of CPU and memory, by the whole request of each pod, over what is allocatable.
profile: hardened
features: [drain]
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: v1
      kind: Node
      metadata: {name: node-a}
      status:
        allocatable: {cpu: "2"}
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
            initContainers: [{name: setup, image: pause, resources: {requests: {cpu: 1500m}}}]
            containers: [{name: app, image: pause, resources: {requests: {cpu: 100m, memory: 4Gi}}}]
steps:
  - drain: {node: node-a}
    expect:
      move: [db-0]
      utilization: {resource: cpu, value: 0.75, underused: false}
