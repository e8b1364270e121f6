version: 1
purpose: An IPv6 address is held however it is spelt, and belongs to no IPv4 network.
profile: hardened
features: [bind]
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
      kind: Network
      metadata: {name: six}
      spec: {cidr: "2001:db8::/64"}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-b}
      spec: {networks: [six]}
steps:
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: first
        annotations: {cni.yunion.io/network: six}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      node: node-b
      address: "2001:db8::1"
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: second
        annotations: {cni.yunion.io/ip: "2001:DB8:0:0::1"}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      pending: true
      refused:
        node-a: "Network vlan-10 not contains ip"
        node-b: "is in use"
