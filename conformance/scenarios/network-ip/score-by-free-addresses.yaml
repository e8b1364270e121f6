version: 1
purpose: A host scores by the share of its network's addresses that is free.
profile: hardened
features: [prioritize]
cluster:
  nodes: [node-a, node-b, node-c]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: empty}
      spec: {id: office, startIP: 192.0.2.1, endIP: 192.0.2.4}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: half}
      spec: {id: office, startIP: 198.51.100.1, endIP: 198.51.100.4, reservedIPs: [198.51.100.1, 198.51.100.2]}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {networks: [empty]}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-b}
      spec: {networks: [half]}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-c}
      spec: {}
steps:
  - prioritize:
      pod:
        apiVersion: v1
        kind: Pod
        metadata:
          name: web
          annotations: {cni.yunion.io/network: office}
        spec: {containers: [{name: app, image: pause}]}
    expect:
      scores: {node-a: 10, node-b: 5, node-c: 0}
