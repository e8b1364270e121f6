version: 1
purpose: Pods on different hosts draw distinct addresses from one pool, until it is empty.
profile: hardened
features: [bind]
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: pair}
      spec: {startIP: 192.0.2.10, endIP: 192.0.2.11}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {networks: [pair]}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-b}
      spec: {networks: [pair]}
steps:
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: first
        annotations: {cni.yunion.io/network: pair}
      spec:
        containers: [{name: app, image: pause}]
        nodeSelector: {kubernetes.io/hostname: node-a}
    expect:
      node: node-a
      address: 192.0.2.10
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: second
        annotations: {cni.yunion.io/network: pair}
      spec:
        containers: [{name: app, image: pause}]
        nodeSelector: {kubernetes.io/hostname: node-b}
    expect:
      node: node-b
      address: 192.0.2.11
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: third
        annotations: {cni.yunion.io/network: pair}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      pending: true
      refused:
        node-a: "Network pair no free IPs"
        node-b: "Network pair no free IPs"
