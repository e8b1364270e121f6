version: 1
purpose: An idle node that is marked to stay is no candidate for removal, but can be drained.
profile: hardened
features: [drain]
cluster:
  nodes: [node-a]
  manifests:
    - {apiVersion: schedcore.dev/v1alpha1, kind: Host, metadata: {name: node-a}, spec: {}}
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
            containers: [{name: app, image: pause}]
steps:
  - drain: {node: node-a}
    expect:
      move: [db-0]
      utilization: {underused: true}
  - apply:
      - apiVersion: v1
        kind: Node
        metadata:
          name: node-a
          annotations: {cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"}
  - drain: {node: node-a}
    expect:
      move: [db-0]
      utilization: {value: 0, underused: false}
