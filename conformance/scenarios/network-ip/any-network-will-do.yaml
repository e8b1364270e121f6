version: 1
purpose: A host passes if any one of its networks does, wherever that is in its list.
profile: core
features: []
cluster:
  nodes: [node-a]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: full}
      spec: {id: net-full, startIP: 203.0.113.1, endIP: 203.0.113.2, reservedIPs: [203.0.113.1, 203.0.113.2]}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: vlan-10}
      spec: {id: net-10, startIP: 192.0.2.10, endIP: 192.0.2.20}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: vlan-20}
      spec: {id: net-20, startIP: 198.51.100.10, endIP: 198.51.100.20}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {networks: [full, vlan-10, vlan-20]}
steps:
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: by-address
        annotations: {cni.yunion.io/ip: 198.51.100.15}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      node: node-a
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: by-name
        annotations: {cni.yunion.io/network: vlan-20}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      node: node-a
