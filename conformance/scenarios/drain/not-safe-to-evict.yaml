version: 1
purpose: A pod that says it is not safe to evict blocks, even a forced drain.
profile: hardened
features: [drain]
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: db}
      spec:
        replicas: 1
        selector: {matchLabels: {app: db}}
        template:
          metadata:
            labels: {app: db}
            annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}
          spec:
            nodeName: node-a
            containers: [{name: app, image: pause}]
steps:
  - drain: {node: node-a, force: true}
    expect:
      blocked:
        pod: db-0
        reason: NotSafeToEvictAnnotation
        message: {exactly: "pod annotated as not safe to evict present: db-0"}
