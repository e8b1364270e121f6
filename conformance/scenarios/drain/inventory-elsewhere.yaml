version: 1
purpose: A pod has room only on a host that has its network.
profile: hardened
features: [drain]
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: tiny}
      spec: {startIP: 192.0.2.10, endIP: 192.0.2.10}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {networks: [tiny]}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-b}
      spec: {}
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: db}
      spec:
        replicas: 1
        selector: {matchLabels: {app: db}}
        template:
          metadata:
            labels: {app: db}
            annotations: {cni.yunion.io/network: tiny}
          spec:
            nodeName: node-a
            containers: [{name: app, image: pause}]
steps:
  - drain: {node: node-a}
    expect:
      move: [db-0]
      homeless: [db-0]
  - apply:
      - apiVersion: schedcore.dev/v1alpha1
        kind: Host
        metadata: {name: node-b}
        spec: {networks: [tiny]}
  - drain: {node: node-a}
    expect:
      move: [db-0]
      homeless: []
