version: 1
purpose: A pod that names a network that no host has stays pending.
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
steps:
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: web
        annotations: {cni.yunion.io/network: vlan-30}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      pending: true
      refused:
        node-a: "Network vlan-10:net-10 or id not match vlan-30"
        node-b: "Network vlan-20:net-20 or id not match vlan-30"
      events:
        - {kind: Pod, name: web, reason: FailedScheduling, type: Warning, message: or id not match vlan-30}
        - {kind: Pod, name: web, reason: Scheduled, count: 0}
