version: 1
purpose: In the detailed form a ReplicaSet below the minimum blocks, and one at the minimum does not.
profile: hardened
features: [drain]
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        replicas: 2
        selector: {matchLabels: {app: web}}
        template:
          metadata:
            labels: {app: web}
          spec:
            nodeName: node-a
            containers: [{name: app, image: pause}]
steps:
  - drain: {node: node-a, detailed: true, minReplicaCount: 2}
    expect:
      move: [web-*, web-*]
  - drain: {node: node-a, detailed: true, minReplicaCount: 3}
    expect:
      blocked:
        pod: web-*
        reason: MinReplicasReached
        message: [replication controller for default/web-, "has too few replicas spec: 2 min: 3"]
  - drain: {node: node-a, minReplicaCount: 3}
    expect:
      move: [web-*, web-*]
