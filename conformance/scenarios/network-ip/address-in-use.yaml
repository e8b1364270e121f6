version: 1
purpose: An address that one pod holds is refused to another on every host of the network.
profile: hardened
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
      spec: {networks: [vlan-10]}
steps:
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: first
        annotations: {cni.yunion.io/ip: 192.0.2.15}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      node: [node-a, node-b]
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: second
        annotations: {cni.yunion.io/ip: 192.0.2.15}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      pending: true
      refused:
        node-a: "Network vlan-10 ip 192.0.2.15 is in use"
        node-b: "Network vlan-10 ip 192.0.2.15 is in use"
  # Its own address does not stand in the way of the holder.
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata:
          name: first
          annotations: {cni.yunion.io/ip: 192.0.2.15}
        spec: {containers: [{name: app, image: pause}]}
    expect:
      passed: [node-a, node-b]
