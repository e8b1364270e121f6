version: 1
purpose: The second pod under a budget can go only if the replacement of the first finds a node.
profile: hardened
features: [drain]
cluster:
  nodes: [node-a]
  manifests:
    - {apiVersion: schedcore.dev/v1alpha1, kind: Host, metadata: {name: node-a}, spec: {}}
    - {apiVersion: schedcore.dev/v1alpha1, kind: Host, metadata: {name: node-b}, spec: {}}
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
            containers: [{name: app, image: pause}]
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: db}
      spec: {maxUnavailable: 50%, selector: {matchLabels: {app: db}}}
steps:
  - drain: {node: node-a}
    expect:
      blocked:
        pod: db-1
        reason: NotEnoughPdb
        message: default/db-0
  - apply:
      - apiVersion: v1
        kind: Node
        metadata: {name: node-b}
        status: {capacity: {cpu: "4", memory: 8Gi, pods: "110"}}
  - drain: {node: node-a}
    expect:
      move: [db-0, db-1]
      homeless: []
