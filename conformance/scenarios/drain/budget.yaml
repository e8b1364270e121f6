version: 1
purpose: A pod blocks while its budget allows no disruption.
profile: hardened
features: [drain]
cluster:
  nodes: [node-a, node-b]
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
            containers: [{name: app, image: pause}]
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: db}
      spec: {minAvailable: 1, selector: {matchLabels: {app: db}}}
steps:
  - drain: {node: node-a}
    expect:
      move: [db-0, db-1]
  - apply:
      - apiVersion: policy/v1
        kind: PodDisruptionBudget
        metadata: {name: db}
        spec: {minAvailable: 2, selector: {matchLabels: {app: db}}}
  - drain: {node: node-a}
    expect:
      blocked:
        pod: db-0
        reason: NotEnoughPdb
        message: {exactly: "not enough pod disruption budget to move default/db-0"}
