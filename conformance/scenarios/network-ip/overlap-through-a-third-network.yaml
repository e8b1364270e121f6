version: 1
purpose: Two networks that share no host are one address space if a third overlaps each on some host.
profile: hardened
features: []
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: east}
      spec: {startIP: 192.0.2.10, endIP: 192.0.2.10}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: west}
      spec: {startIP: 192.0.2.10, endIP: 192.0.2.10}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: wide}
      spec: {startIP: 192.0.2.1, endIP: 192.0.2.20}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {networks: [east, wide]}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-b}
      spec: {networks: [west]}
steps:
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: first
        annotations: {cni.yunion.io/network: east}
      spec:
        containers: [{name: app, image: pause}]
    expect:
      node: node-a
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata:
          name: second
          annotations: {cni.yunion.io/network: west}
        spec:
          containers: [{name: app, image: pause}]
    expect:
      passed: [node-b]
  - apply:
      - apiVersion: schedcore.dev/v1alpha1
        kind: Host
        metadata: {name: node-b}
        spec: {networks: [west, wide]}
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: second
        annotations: {cni.yunion.io/network: west}
      spec:
        containers: [{name: app, image: pause}]
    expect:
      pending: true
      refused:
        node-b: "Network west no free IPs"
