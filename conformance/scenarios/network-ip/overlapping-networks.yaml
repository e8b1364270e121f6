version: 1
purpose: Networks that overlap and share a host give no address twice, and none that either reserves.
profile: hardened
features: [bind]
cluster:
  nodes: [node-a]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: small}
      spec: {startIP: 192.0.2.10, endIP: 192.0.2.12, reservedIPs: [192.0.2.11]}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: large}
      spec: {startIP: 192.0.2.10, endIP: 192.0.2.20}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {networks: [small, large]}
steps:
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: first
        annotations: {cni.yunion.io/network: small}
      spec:
        containers: [{name: app, image: pause}]
    expect:
      node: node-a
      address: 192.0.2.10
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: second
        annotations: {cni.yunion.io/network: large}
      spec:
        containers: [{name: app, image: pause}]
    expect:
      node: node-a
      address: 192.0.2.12
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: third
        annotations: {cni.yunion.io/network: small}
      spec:
        containers: [{name: app, image: pause}]
    expect:
      pending: true
      refused:
        node-a: "Network small no free IPs"
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata:
          name: fourth
          annotations: {cni.yunion.io/network: large, cni.yunion.io/ip: 192.0.2.10}
        spec:
          containers: [{name: app, image: pause}]
    expect:
      passed: []
      refused:
        node-a: "Network large ip 192.0.2.10 is in use"
