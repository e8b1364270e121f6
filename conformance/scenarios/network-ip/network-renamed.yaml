version: 1
purpose: A pod keeps its address when the network that it names is replaced by one of another name.
profile: hardened
features: []
cluster:
  nodes: [node-a]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: old}
      spec: {startIP: 192.0.2.10, endIP: 192.0.2.20}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {networks: [old, new]}
steps:
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: first
        annotations: {cni.yunion.io/network: old, cni.yunion.io/ip: 192.0.2.15}
      spec:
        containers: [{name: app, image: pause}]
    expect:
      node: node-a
  - delete:
      - {apiVersion: schedcore.dev/v1alpha1, kind: Network, metadata: {name: old}}
  - apply:
      - apiVersion: schedcore.dev/v1alpha1
        kind: Network
        metadata: {name: new}
        spec: {startIP: 192.0.2.10, endIP: 192.0.2.20}
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: second
        annotations: {cni.yunion.io/network: new, cni.yunion.io/ip: 192.0.2.15}
      spec:
        containers: [{name: app, image: pause}]
    expect:
      pending: true
      refused:
        node-a: "Network new ip 192.0.2.15 is in use"
