version: 1
purpose: A pod that is not ready blocks under a budget that is short, unless the budget always lets such pods go.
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
            readinessGates: [{conditionType: example.com/never}]
            containers: [{name: app, image: pause}]
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: db}
      spec: {minAvailable: 1, selector: {matchLabels: {app: db}}}
steps:
  - drain: {node: node-a}
    expect:
      blocked:
        pod: db-0
        reason: NotEnoughPdb
        message: default/db-0
  - apply:
      - apiVersion: policy/v1
        kind: PodDisruptionBudget
        metadata: {name: db}
        spec: {unhealthyPodEvictionPolicy: AlwaysAllow}
  - drain: {node: node-a}
    expect:
      move: [db-0]
