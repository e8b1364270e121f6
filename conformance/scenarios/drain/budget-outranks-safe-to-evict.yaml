version: 1
purpose: The eviction API does not read the annotation that calls a pod safe to evict.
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
            annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "true"}
          spec:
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
