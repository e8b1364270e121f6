version: 1
purpose: A pod that was placed by other means holds its address however it spells it.
profile: hardened
features: [bind]
cluster:
  nodes: [node-a]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: vlan-10}
      spec: {startIP: 192.0.2.10, endIP: 192.0.2.20}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {networks: [vlan-10]}
    - apiVersion: v1
      kind: Pod
      metadata:
        name: spaces
        annotations: {cni.yunion.io/ip: " 192.0.2.10 "}
      spec:
        containers: [{name: app, image: pause}]
        nodeName: node-a
    - apiVersion: v1
      kind: Pod
      metadata:
        name: prefix
        annotations: {cni.yunion.io/ip: 192.0.2.11/24}
      spec:
        containers: [{name: app, image: pause}]
        nodeName: node-a
    - apiVersion: v1
      kind: Pod
      metadata:
        name: zeros
        annotations: {cni.yunion.io/ip: "192.000.002.012"}
      spec:
        containers: [{name: app, image: pause}]
        nodeName: node-a
    - apiVersion: v1
      kind: Pod
      metadata:
        name: mapped
        annotations: {cni.yunion.io/ip: "::ffff:192.0.2.13"}
      spec:
        containers: [{name: app, image: pause}]
        nodeName: node-a
    - apiVersion: v1
      kind: Pod
      metadata:
        name: list
        annotations: {cni.yunion.io/ip: "192.0.2.14,192.0.2.15"}
      spec:
        containers: [{name: app, image: pause}]
        nodeName: node-a
steps:
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: web
        annotations: {cni.yunion.io/network: vlan-10}
      spec:
        containers: [{name: app, image: pause}]
    expect:
      node: node-a
      address: 192.0.2.16
