version: 1
purpose: A host with no network refuses a request for a name and a request for an address alike.
profile: core
features: []
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: vlan-10}
      spec: {id: net-10, startIP: 192.0.2.10, endIP: 192.0.2.20}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {networks: [vlan-10]}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-b}
      spec: {}
steps:
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: by-address
        annotations: {cni.yunion.io/ip: 192.0.2.15}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      node: node-a
      refused:
        node-b: "Network is empty"
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: by-name
        annotations: {cni.yunion.io/network: vlan-10}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      node: node-a
      refused:
        node-b: "Network is empty"
