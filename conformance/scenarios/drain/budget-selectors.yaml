version: 1
purpose: A budget with no selector covers no pod, and one with an empty selector all of its namespace.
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
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: none}
      spec: {minAvailable: 1}
steps:
  - drain: {node: node-a}
    expect:
      move: [db-0]
  - apply:
      - apiVersion: policy/v1
        kind: PodDisruptionBudget
        metadata: {name: all}
        spec: {minAvailable: 1, selector: {}}
  - drain: {node: node-a}
    expect:
      blocked:
        pod: db-0
        reason: NotEnoughPdb
        message: default/db-0
