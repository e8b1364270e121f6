version: 1
purpose: A volume in memory does not block, and nor does one that the pod names as safe to lose.
profile: hardened
features: [drain]
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: cache}
      spec:
        replicas: 1
        selector: {matchLabels: {app: cache}}
        template:
          metadata:
            labels: {app: cache}
            annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: "one,two"}
          spec:
            nodeName: node-a
            volumes:
              - {name: shared, emptyDir: {medium: Memory}}
              - {name: one, emptyDir: {}}
              - {name: two, emptyDir: {}}
            containers: [{name: app, image: pause}]
steps:
  - drain: {node: node-a}
    expect:
      move: [cache-0]
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata:
          name: cache-0
          annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: "one"}
  - drain: {node: node-a}
    expect:
      blocked:
        pod: cache-0
        reason: LocalStorageRequested
        message: cache-0
