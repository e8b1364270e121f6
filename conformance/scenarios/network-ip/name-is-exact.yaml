version: 1
purpose: A network name is neither trimmed nor compared without case.
profile: core
features: []
cluster:
  nodes: [node-a]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: vlan-10}
      spec: {id: net-10, startIP: 192.0.2.10, endIP: 192.0.2.20}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {networks: [vlan-10]}
steps:
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: upper
        annotations: {cni.yunion.io/network: VLAN-10}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      pending: true
      refused:
        node-a: "Network vlan-10:net-10 or id not match VLAN-10"
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: padded
        annotations: {cni.yunion.io/network: " vlan-10"}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      pending: true
      refused:
        node-a: "Network vlan-10:net-10 or id not match  vlan-10"
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: prefix
        annotations: {cni.yunion.io/network: vlan-1}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      pending: true
      refused:
        node-a: "Network vlan-10:net-10 or id not match vlan-1"
