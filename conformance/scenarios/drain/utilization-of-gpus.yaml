version: 1
purpose: A node with GPUs is judged on them alone.
profile: hardened
features: [drain]
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: v1
      kind: Node
      metadata: {name: node-a}
      status:
        allocatable: {nvidia.com/gpu: "4"}
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: trainer}
      spec:
        replicas: 1
        selector: {matchLabels: {app: trainer}}
        template:
          metadata:
            labels: {app: trainer}
          spec:
            nodeName: node-a
            containers: [{name: app, image: pause, resources: {requests: {cpu: 4}, limits: {nvidia.com/gpu: 1}}}]
steps:
  - drain: {node: node-a}
    expect:
      move: [trainer-0]
      utilization: {resource: nvidia.com/gpu, value: 0.25, underused: true}
