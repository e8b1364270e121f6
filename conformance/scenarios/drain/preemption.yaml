version: 1
purpose: A pod has room where its replacement would preempt one of lower priority.
profile: hardened
features: [drain]
cluster:
  nodes: [node-a]
  manifests:
    - {apiVersion: schedcore.dev/v1alpha1, kind: Host, metadata: {name: node-a}, spec: {}}
    - {apiVersion: schedcore.dev/v1alpha1, kind: Host, metadata: {name: node-b}, spec: {}}
    - apiVersion: scheduling.k8s.io/v1
      kind: PriorityClass
      metadata: {name: urgent}
      value: 100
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
            priorityClassName: urgent
            containers: [{name: app, image: pause, resources: {requests: {cpu: 3}}}]
steps:
  - apply:
      - apiVersion: v1
        kind: Node
        metadata: {name: node-b}
        status: {capacity: {cpu: "4", memory: 8Gi, pods: "110"}}
      - apiVersion: v1
        kind: Pod
        metadata: {name: filler}
        spec:
          nodeName: node-b
          containers: [{name: app, image: pause, resources: {requests: {cpu: 3}}}]
  - drain: {node: node-a}
    expect:
      move: [db-0]
      homeless: []
