version: 1
purpose: The nodes that pass come back in the order in which they were offered.
profile: core
features: []
cluster:
  nodes: [node-a, node-b, node-c]
  manifests:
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
      spec: {networks: [vlan-10]}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-b}
      spec: {networks: [vlan-20]}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-c}
      spec: {networks: [vlan-10]}
steps:
  - filter:
      nodes: [node-c, node-b, node-a]
      pod:
        apiVersion: v1
        kind: Pod
        metadata:
          name: web
          annotations: {cni.yunion.io/network: vlan-10}
        spec: {containers: [{name: app, image: pause}]}
    expect:
      passed: [node-c, node-a]
      refused:
        node-b: "or id not match vlan-10"
