version: 1
purpose: The eviction API refuses a pod that two budgets select, though each allows a disruption.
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
      metadata: {name: team}
      spec: {maxUnavailable: 1, selector: {matchLabels: {app: db}}}
steps:
  - drain: {node: node-a}
    expect:
      move: [db-0]
  - apply:
      - apiVersion: policy/v1
        kind: PodDisruptionBudget
        metadata: {name: platform}
        spec: {maxUnavailable: 1, selector: {matchLabels: {app: db}}}
  - drain: {node: node-a}
    expect:
      blocked:
        pod: db-0
        reason: NotEnoughPdb
        message: more than one
